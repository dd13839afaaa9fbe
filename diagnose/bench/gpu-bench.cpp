// Measures one GPU. diagnose/bench/parse.ts reads what it prints.
//   gpu-bench              the number of GPUs, which shows that this toolkit starts here
//   gpu-bench BUS_ID CHECK  measures that GPU, and runs the shell command CHECK twice while the GPU is under load
// C++98 with no kernel of its own: any toolkit and host compiler build it, and cuBLAS has the code for the GPU.
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "errors.h"

enum { RUNS = 1000, LARGE_SIDE = 4096, SMALL_SIDE = 256, POISON = 0xff };
// The copy on the GPU must be far larger than its cache.
static const size_t MOST_ON_GPU = 1u << 30, MOST_PINNED = 128u << 20;

static const char *step = "start", *checkCommand;
static cudaEvent_t started, ended;
static cublasHandle_t handle;

static void fail(const char *kind, int code, const char *message) {
  printf("failed %s %s %d %s\n", step, kind, code, message);
  exit(1);
}

static unsigned nextRandom() {
  static unsigned state = 1;
  state ^= state << 13;
  state ^= state >> 17;
  return state ^= state << 5;
}

static void *allocate(size_t size) {
  void *pointer = NULL;
  cuda(cudaMalloc(&pointer, size));
  cuda(cudaMemset(pointer, POISON, size));
  return pointer;
}

struct Copy {
  void *to;
  const void *from;
  size_t size;
  cudaMemcpyKind kind;
  void run() const { cuda(cudaMemcpyAsync(to, from, size, kind, 0)); }
};

// Whole numbers of 12 bits times 1 or -1: every sum is exact in FP32, in any order, and TF32 cannot hold them.
struct Product {
  int side;
  size_t bytes;
  float *a, *b, *c;
  std::vector<float> host;
  std::vector<unsigned long long> weights, wanted;

  explicit Product(int side) : side(side), bytes(sizeof(float) * side * side), host(side * side), weights(side) {
    a = (float *)allocate(bytes), b = (float *)allocate(bytes), c = (float *)allocate(bytes);
    for (int i = 0; i < side; i++) weights[i] = nextRandom() | 1;
    for (size_t i = 0; i < host.size(); i++) host[i] = nextRandom() & 256 ? 1 : -1;
    cuda(cudaMemcpy(b, &host[0], bytes, cudaMemcpyHostToDevice));
    wanted = hostTimes(weights);
    for (size_t i = 0; i < host.size(); i++) host[i] = (int)(nextRandom() % 8191) - 4095;
    cuda(cudaMemcpy(a, &host[0], bytes, cudaMemcpyHostToDevice));
    wanted = hostTimes(wanted);
  }

  std::vector<unsigned long long> hostTimes(const std::vector<unsigned long long> &vector) const {
    std::vector<unsigned long long> sums(side);
    for (int column = 0; column < side; column++)
      for (int row = 0; row < side; row++) sums[row] += (long long)host[column * side + row] * vector[column];
    return sums;
  }

  void run() const {
    const float one = 1, zero = 0;
    cublas(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, a, side, b, side, &zero, c, side));
  }

  void poison() const { cuda(cudaMemset(c, POISON, bytes)); }

  // Freivalds' check: C w = A (B w) covers every cell, and spares the CPU the product itself.
  bool isRight() {
    cuda(cudaMemcpy(&host[0], c, bytes, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < host.size(); i++)
      if (!(host[i] > -2e7f && host[i] < 2e7f) || host[i] != (int)host[i]) return false;
    return hostTimes(weights) == wanted;
  }
};

// By the GPU's own clock.
template <class Work> static double secondsOf(const Work &work) {
  float milliseconds = 0;
  cuda(cudaEventRecord(started, 0));
  work.run();
  cuda(cudaEventRecord(ended, 0));
  cuda(cudaEventSynchronize(ended));
  cuda(cudaEventElapsedTime(&milliseconds, started, ended));
  return milliseconds / 1e3;
}

// The first of the two rounds is the warm-up.
template <class Work> static double medianSeconds(const Work &work) {
  std::vector<double> times;
  for (int round = 0; round < 2; round++) {
    times.clear();
    for (double spent = 0; times.size() < 5 || (spent < 0.3 && times.size() < 101); spent += times.back())
      times.push_back(secondsOf(work));
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

// An idle GPU slows its link and its clocks. nvidia-smi disturbs timing, so none of this work is counted.
template <class Work> static void checkDuring(const Work &work) {
  FILE *check = popen(checkCommand, "r");
  if (!check) fail("error", 0, "no process could be started");
  pollfd output = {fileno(check), POLLIN, 0};
  char text[4096];
  for (;;) {
    secondsOf(work);
    if (poll(&output, 1, 1) <= 0) continue;
    ssize_t size = read(output.fd, text, sizeof text);
    if (size <= 0) break;
    fwrite(text, 1, size, stdout);
  }
  pclose(check);
}

// One pattern goes to the GPU, across it and back, each time into poisoned memory.
static void measureCopies(size_t size) {
  step = "copy";
  const size_t piece = std::min(size, MOST_PINNED);
  std::vector<unsigned> pattern(piece / sizeof(unsigned));
  std::generate(pattern.begin(), pattern.end(), nextRandom);
  char *first = (char *)allocate(size), *second = (char *)allocate(size);
  void *pinned = NULL;
  cudaError_t error = cudaMallocHost(&pinned, piece);
  if (error != cudaSuccess) fail("no-pinned-memory", error, cudaGetErrorString(error));
  memcpy(pinned, &pattern[0], piece);

  const Copy up = {first, pinned, piece, cudaMemcpyHostToDevice};
  const Copy across = {second, first, size, cudaMemcpyDeviceToDevice};
  const Copy down = {pinned, second, piece, cudaMemcpyDeviceToHost};
  printf("rate host-to-device %.6g\n", piece / medianSeconds(up));
  checkDuring(up);
  for (size_t at = piece; at < size; at += piece) cuda(cudaMemcpy(first + at, pinned, piece, cudaMemcpyHostToDevice));
  // Each byte is read and written, and counts twice, as in NVIDIA's bandwidthTest.
  printf("rate device-to-device %.6g\n", 2.0 * size / medianSeconds(across));
  printf("rate device-to-host %.6g\n", piece / medianSeconds(down));

  int wrong = 0;
  for (size_t at = 0; at < size; at += piece) {
    memset(pinned, POISON, piece);
    cuda(cudaMemcpy(pinned, second + at, piece, cudaMemcpyDeviceToHost));
    wrong += memcmp(pinned, &pattern[0], piece) != 0;
  }
  printf("checked copy %d %d\n", (int)(size / piece), wrong);
  cuda(cudaFreeHost(pinned));
  cuda(cudaFree(first));
  cuda(cudaFree(second));
}

static void measureProduct(int side) {
  step = "cublas";
  cublas(cublasCreate(&handle));
  Product product(side);
  printf("rate sgemm %.6g\n", 2.0 * side * side * side / medianSeconds(product));
  printf("checked sgemm 1 %d\n", !product.isRight());
  checkDuring(product);
}

static void measureJitter(int side) {
  Product product(side);
  std::vector<double> times;
  int wrong = 0;
  medianSeconds(product);
  for (int run = 0; run < RUNS; run++) {
    product.poison();
    times.push_back(secondsOf(product));
    wrong += !product.isRight();
  }
  printf("microseconds");
  for (int run = 0; run < RUNS; run++) printf(" %.2f", times[run] * 1e6);
  printf("\nchecked jitter %d %d\n", (int)RUNS, wrong);
}

static void openGpu(const char *busId, int count) {
  unsigned domain = 0, bus = 0, device = 0;
  bool isAnySplit = false;
  step = "open";
  if (sscanf(busId, "%x:%x:%x", &domain, &bus, &device) != 3) fail("error", 0, "not a bus id");
  for (int index = 0; index < count; index++) {
    cudaDeviceProp gpu;
    cuda(cudaGetDeviceProperties(&gpu, index));
    bool isSplit = strstr(gpu.name, " MIG ") != NULL;
    isAnySplit |= isSplit;
    if (isSplit || gpu.pciDomainID != (int)domain || gpu.pciBusID != (int)bus || gpu.pciDeviceID != (int)device)
      continue;
    cuda(cudaSetDevice(index));
    return;
  }
  fail(isAnySplit ? "behind-mig" : "unseen", 0, "CUDA does not list it");
}

int main(int argc, char **argv) {
  // What was printed before a crash or a hang tells where it happened.
  setvbuf(stdout, NULL, _IOLBF, 0);
  int count = 0;
  step = "count";
  printf("version cudart header %d.%d\n", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
  cuda(cudaGetDeviceCount(&count));
  printf("count %d\n", count);
  if (argc < 3) return 0;

  checkCommand = argv[2];
  openGpu(argv[1], count);
  size_t available = 0, total = 0, size = MOST_ON_GPU;
  cuda(cudaMemGetInfo(&available, &total));
  if (available < total / 2) fail("busy", 0, "over half of its memory is in use");
  // Powers of two, so that GPUs of one model with a little more or less free memory do the same work.
  int side = LARGE_SIDE;
  while (size > available / 4) size /= 2;
  while (3 * sizeof(float) * side * side > available / 4) side /= 2;
  printf("sizes %lu %d\n", (unsigned long)size, side);

  cuda(cudaEventCreate(&started));
  cuda(cudaEventCreate(&ended));
  measureCopies(size);
  measureProduct(side);
  measureJitter(std::min(side, (int)SMALL_SIDE));
  return 0;
}
