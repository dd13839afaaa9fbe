// For toolkits that come without NVIDIA's deviceQuery. It keeps that program's line format, so one parser reads both.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

static void check(const char *call, cudaError_t error) {
  if (error == cudaSuccess) return;
  printf("%s returned %d\n-> %s\nResult = FAIL\n", call, (int)error, cudaGetErrorString(error));
  exit(1);
}

int main() {
  int count = 0, driver = 0, runtime = 0;
  printf("gpunode device query\n\n");
  check("cudaGetDeviceCount", cudaGetDeviceCount(&count));
  check("cudaDriverGetVersion", cudaDriverGetVersion(&driver));
  check("cudaRuntimeGetVersion", cudaRuntimeGetVersion(&runtime));
  printf("Detected %d CUDA Capable device(s)\n", count);
  for (int index = 0; index < count; index++) {
    cudaDeviceProp gpu;
    check("cudaGetDeviceProperties", cudaGetDeviceProperties(&gpu, index));
    printf("\nDevice %d: \"%s\"\n", index, gpu.name);
    printf("  CUDA Driver Version / Runtime Version          %d.%d / %d.%d\n", driver / 1000, driver % 1000 / 10,
           runtime / 1000, runtime % 1000 / 10);
    printf("  CUDA Capability Major/Minor version number:    %d.%d\n", gpu.major, gpu.minor);
    printf("  Total amount of global memory:                 %.0f MBytes (%lu bytes)\n",
           gpu.totalGlobalMem / 1048576.0, (unsigned long)gpu.totalGlobalMem);
#if CUDART_VERSION >= 4010
    printf("  Device PCI Domain ID / Bus ID / location ID:   %d / %d / %d\n", gpu.pciDomainID, gpu.pciBusID,
           gpu.pciDeviceID);
#else
    printf("  Device PCI Bus ID / PCI location ID:           %d / %d\n", gpu.pciBusID, gpu.pciDeviceID);
#endif
  }
  printf("\nResult = %s\n", count > 0 ? "PASS" : "FAIL");
  return count > 0 ? 0 : 1;
}
