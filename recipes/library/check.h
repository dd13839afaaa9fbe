// What every library's own check shares. verdict.ts reads what it prints.
// A check calls reportVersion twice, then openGpu, computes something, and ends with compare. Only one GPU is visible.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "errors.h"

// `from` is "header" or "library".
static void reportVersion(const char *from, int major, int minor, int patch) {
  printf("version %s %d.%d.%d\n", from, major, minor, patch);
  fflush(stdout);
}

// It runs last, because a library may load its parts when they are first used.
static void reportLoadedFiles() {
  static char line[8192], previous[8192];
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps) return;
  while (fgets(line, sizeof line, maps)) {
    const char *path = strchr(line, '/');
    if (!path || !strcmp(path, previous)) continue;
    strcpy(previous, path);
    printf("loaded %s", path);
  }
  fclose(maps);
}

static void fail(const char *kind, int code, const char *message) {
  reportLoadedFiles();
  printf("failed %s %d %s\n", kind, code, message);
  fflush(stdout);
  // The library's objects are still alive, and its exit handlers may not expect that.
  _exit(1);
}

static void openGpu() {
  cudaDeviceProp gpu;
  cuda(cudaGetDeviceProperties(&gpu, 0));
  printf("gpu %04x:%02x:%02x\n", gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID);
  fflush(stdout);
  // This makes the context, so a GPU that a job holds shows here and not as an error of the library.
  cuda(cudaFree(NULL));
}

static void *upload(const void *data, size_t size) {
  void *copy = NULL;
  cuda(cudaMalloc(&copy, size));
  cuda(cudaMemcpy(copy, data, size, cudaMemcpyHostToDevice));
  return copy;
}

// Passes if the GPU holds exactly the wanted values. `result` is room for them.
static void compare(const void *onGpu, float *result, const float *wanted, int count) {
  cuda(cudaDeviceSynchronize());
  cuda(cudaMemcpy(result, onGpu, count * sizeof *result, cudaMemcpyDeviceToHost));
  for (int i = 0; i < count; i++) {
    if (result[i] == wanted[i]) continue;
    char message[128];
    snprintf(message, sizeof message, "value %d is %.9g, not %.9g", i, result[i], wanted[i]);
    fail("wrong-result", 0, message);
  }
  reportLoadedFiles();
  printf("passed\n");
  fflush(stdout);
}
