// Names the errors of CUDA and cuBLAS, for gpu-check and gpu-bench.
#include <cublas_v2.h>
#include <cuda_runtime.h>

// Each program has its own. It does not return.
static void fail(const char *kind, int code, const char *message);

// Errors are told apart here, by name, because CUDA 10.1 changed their numbers.
static void cuda(cudaError_t error) {
  if (error == cudaSuccess) return;
  const char *kind = "error";
  if (error == cudaErrorDevicesUnavailable || error == cudaErrorMemoryAllocation) kind = "busy";
  if (error == cudaErrorNoKernelImageForDevice || error == cudaErrorInvalidDeviceFunction) kind = "no-image";
#if CUDART_VERSION >= 11010
  if (error == cudaErrorUnsupportedPtxVersion) kind = "no-image";
#endif
  if (error == cudaErrorNoDevice) kind = "no-device";
  if (error == cudaErrorInsufficientDriver) kind = "old-driver";
  fail(kind, error, cudaGetErrorString(error));
}

// On a GPU that a job has filled, the libraries give all sorts of errors, so check its free memory.
static void failInLibrary(int status, const char *message) {
  size_t available = 0, total = 0;
  if (cudaMemGetInfo(&available, &total) == cudaSuccess && available < (512u << 20) && available < total / 4)
    fail("busy", status, "out of memory");
  fail("error", status, message);
}

static void cublas(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  failInLibrary(status, status == CUBLAS_STATUS_ARCH_MISMATCH ? "cuBLAS does not support this GPU" : "cuBLAS error");
}
