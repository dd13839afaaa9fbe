// Verifies that one GPU computes, with the driver alone. It prints what gpu-check.cu does, for gpu-check.ts to read.
//   driver-check        the number of GPUs
//   driver-check INDEX  a kernel on that GPU, which the driver compiles from PTX
// A node with no toolkit has no cuda.h, so the driver's functions are looked up by name.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 256, BLOCKS = 64, VALUES = THREADS * BLOCKS };
enum { OUT_OF_MEMORY = 2, DEVICE_UNAVAILABLE = 46, NO_DEVICE = 100 };
enum { PCI_BUS = 33, PCI_DEVICE = 34, PCI_DOMAIN = 50, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76 };

// values[i] = values[i] * 2654435761 + i
static const char kernel[] =
    ".version %s\n.target %s\n.address_size 64\n"
    ".visible .entry gpunode_check(.param .u64 values) {\n"
    "  .reg .u32 block, size, thread, i, value;\n"
    "  .reg .u64 address;\n"
    "  ld.param.u64 address, [values];\n"
    "  cvta.to.global.u64 address, address;\n"
    "  mov.u32 block, %%ctaid.x;\n"
    "  mov.u32 size, %%ntid.x;\n"
    "  mov.u32 thread, %%tid.x;\n"
    "  mad.lo.u32 i, block, size, thread;\n"
    "  mad.wide.u32 address, i, 4, address;\n"
    "  ld.global.u32 value, [address];\n"
    "  mad.lo.u32 value, value, 2654435761, i;\n"
    "  st.global.u32 [address], value;\n"
    "  ret;\n}\n";

typedef unsigned long long DevicePointer;
static void *driver;
static const char *step = "count";

static void fail(const char *kind, int code, const char *message) {
  printf("failed %s %s %d %s\n", step, kind, code, message);
  exit(1);
}

static void *function(const char *name) {
  void *found = dlsym(driver, name);
  if (!found) fail("old-driver", 0, name);
  return found;
}

static void check(int code) {
  const char *message = NULL, *kind = "error";
  if (code == 0) return;
  ((int (*)(int, const char **))function("cuGetErrorString"))(code, &message);
  if (code == OUT_OF_MEMORY || code == DEVICE_UNAVAILABLE) kind = "busy";
  if (code == NO_DEVICE) kind = "no-device";
  fail(kind, code, message ? message : "unknown error");
}

#define CALL(name, parameters, arguments) check(((int(*) parameters)function(name))arguments)

static int attribute(int which, int device) {
  int value = 0;
  CALL("cuDeviceGetAttribute", (int *, int, int), (&value, which, device));
  return value;
}

static void checkKernel(int capabilityMajor) {
  static unsigned values[VALUES];
  char text[sizeof kernel + 16];
  void *module, *entry;
  DevicePointer onGpu;
  void *arguments[] = {&onGpu};
  unsigned i;
  step = "kernel";
  sprintf(text, kernel, capabilityMajor >= 5 ? "4.0" : "3.0", capabilityMajor >= 5 ? "sm_50" : "sm_20");
  for (i = 0; i < VALUES; i++) values[i] = i + 1;
  CALL("cuModuleLoadData", (void **, const void *), (&module, text));
  CALL("cuModuleGetFunction", (void **, void *, const char *), (&entry, module, "gpunode_check"));
  CALL("cuMemAlloc_v2", (DevicePointer *, size_t), (&onGpu, sizeof values));
  CALL("cuMemcpyHtoD_v2", (DevicePointer, const void *, size_t), (onGpu, values, sizeof values));
  CALL("cuLaunchKernel", (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **),
       (entry, BLOCKS, 1, 1, THREADS, 1, 1, 0, NULL, arguments, NULL));
  CALL("cuCtxSynchronize", (void), ());
  CALL("cuMemcpyDtoH_v2", (void *, DevicePointer, size_t), (values, onGpu, sizeof values));
  for (i = 0; i < VALUES; i++) {
    unsigned wanted = (i + 1) * 2654435761u + i;
    if (values[i] == wanted) continue;
    sprintf(text, "value %u is %u, not %u", i, values[i], wanted);
    fail("wrong-result", 0, text);
  }
  printf("passed kernel\n");
}

static void checkGpu(int index) {
  char name[256];
  void *context;
  int device, major;
  step = "open";
  CALL("cuDeviceGet", (int *, int), (&device, index));
  CALL("cuDeviceGetName", (char *, int, int), (name, sizeof name, device));
  major = attribute(CAPABILITY_MAJOR, device);
  printf("gpu %04x:%02x:%02x %d.%d %s\n", attribute(PCI_DOMAIN, device), attribute(PCI_BUS, device),
         attribute(PCI_DEVICE, device), major, attribute(CAPABILITY_MINOR, device), name);
  CALL("cuCtxCreate_v2", (void **, unsigned, int), (&context, 0, device));
  checkKernel(major);
}

int main(int argc, char **argv) {
  int count = 0;
  setvbuf(stdout, NULL, _IOLBF, 0);
  driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver) fail("no-driver", 0, dlerror());
  CALL("cuInit", (unsigned), (0));
  if (argc > 1) {
    checkGpu(atoi(argv[1]));
    return 0;
  }
  CALL("cuDeviceGetCount", (int *), (&count));
  printf("count %d\n", count);
  return 0;
}
