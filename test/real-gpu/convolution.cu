// A 3x3 convolution of ones over ones, by cuDNN. It prints the library's version and file.
#include <cstdio>
#include <cstdlib>
#include <cudnn.h>
#include <dlfcn.h>

#define MUST(call) \
  if (int status = (call)) return fprintf(stderr, "%s gave %d\n", #call, status), 1

int main() {
  float ones[25], result[9], one = 1, zero = 0, *input, *weights, *output;
  for (float& it : ones) it = 1;
  MUST(cudaMalloc(&input, sizeof ones));
  MUST(cudaMalloc(&weights, sizeof result));
  MUST(cudaMalloc(&output, sizeof result));
  MUST(cudaMemcpy(input, ones, sizeof ones, cudaMemcpyHostToDevice));
  MUST(cudaMemcpy(weights, ones, sizeof result, cudaMemcpyHostToDevice));

  cudnnHandle_t handle;
  cudnnTensorDescriptor_t in, out;
  cudnnFilterDescriptor_t filter;
  cudnnConvolutionDescriptor_t convolution;
  MUST(cudnnCreate(&handle));
  MUST(cudnnCreateTensorDescriptor(&in));
  MUST(cudnnCreateTensorDescriptor(&out));
  MUST(cudnnCreateFilterDescriptor(&filter));
  MUST(cudnnCreateConvolutionDescriptor(&convolution));
  MUST(cudnnSetTensor4dDescriptor(in, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 5, 5));
  MUST(cudnnSetTensor4dDescriptor(out, CUDNN_TENSOR_NCHW, CUDNN_DATA_FLOAT, 1, 1, 3, 3));
  MUST(cudnnSetFilter4dDescriptor(filter, CUDNN_DATA_FLOAT, CUDNN_TENSOR_NCHW, 1, 1, 3, 3));
  MUST(cudnnSetConvolution2dDescriptor(convolution, 0, 0, 1, 1, 1, 1, CUDNN_CROSS_CORRELATION, CUDNN_DATA_FLOAT));
  MUST(cudnnConvolutionForward(handle, &one, in, input, filter, weights, convolution,
                               CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM, nullptr, 0, &zero, out, output));
  MUST(cudaMemcpy(result, output, sizeof result, cudaMemcpyDeviceToHost));
  for (float it : result) MUST(it != 9);

  Dl_info library;
  MUST(!dladdr(dlsym(RTLD_NEXT, "cudnnGetVersion"), &library));
  printf("cuDNN %zu from %s\n", cudnnGetVersion(), realpath(library.dli_fname, nullptr));
}
