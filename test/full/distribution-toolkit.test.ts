// Debian's own nvidia-cuda-toolkit, which is spread over /usr, gathered into a generation.
import fs from "node:fs";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";

const program = `#include <cstdio>
#include <cublas_v2.h>
#include <thrust/version.h>
__global__ void wave(float *x) { x[threadIdx.x] = sinf(x[threadIdx.x]); }
int main() { printf("gcc %d, runtime %d, cuBLAS %d\\n", __GNUC__, CUDART_VERSION, CUBLAS_VER_MAJOR); }
`;

/**
 * The lab's GPU is made for CUDA 12. CUDA 11's runtime tells its version only to a real driver, and its
 * cudaDeviceProp is the first 728 bytes of CUDA 12's.
 */
const cuda11 = `#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
int cudaRuntimeGetVersion(int *version) { *version = 11080; return 0; }
int cudaGetDeviceProperties(void *properties, int device) {
  long whole[256];
  int (*next)(void *, int) = dlsym(RTLD_NEXT, "cudaGetDeviceProperties");
  int error = next(whole, device);
  memcpy(properties, whole, 728);
  return error;
}
`;

describeLab("the distribution's toolkit", () => {
  let lab: Lab;
  const asAlice = (command: string) => lab.node("node1").ssh(command, "alice");

  beforeAll(async () => {
    // The node's driver has the names of Debian's libcuda1 and libnvidia-ml1, on which the toolkit depends.
    lab = await startLab({
      tier: "full",
      debian: "all",
      repository: { series: ["12.4"] },
      nodes: [{ name: "node1" }],
    });
    const preload = `printf %s "$1" | gcc -shared -fPIC -xc -o /usr/lib/gpunode-lab/cuda11.so - &&
      sed -i '1i /usr/lib/gpunode-lab/cuda11.so' /etc/ld.so.preload`;
    expect(await lab.node("node1").root(preload, [cuda11])).toMatchObject({ code: 0 });
    lab.writeFleet({
      defaults: { cuda: "distribution", cudnn: "none", openblas: "none" },
      nodes: { node1: {} },
    });
  }, 1_800_000);
  afterAll(() => lab?.stop());

  test("is refused, with the fix, while non-free is off", async () => {
    expect(await lab.gpunode(["plan"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("Enable Debian's non-free"),
    });
  });

  test("up ends verified", async () => {
    await lab.node("node1").root("sed -i 's/ main$/ main contrib non-free/' /etc/apt/sources.list");
    const { code, stdout, stderr } = await lab.gpunode(["up", "--yes", "--json"]);
    expect([code, code && stdout + stderr]).toEqual([0, 0]);
    expect(JSON.parse(stdout).nodes).toMatchObject([{ status: "verified", cuda: "11.8.0" }]);
  }, 1_800_000);

  test("a user's nvcc is the generation's, and builds with g++ 11 though the default is 12", async () => {
    fs.writeFileSync(lab.node("node1").path("/tmp/wave.cu"), program);
    expect((await asAlice("gcc -dumpversion")).stdout).toBe("12\n");
    expect((await asAlice("command -v nvcc")).stdout).toMatch(/^\/opt\/gpunode\/versions\/cuda-11\.8/);
    expect(await asAlice("nvcc -arch=sm_86 -o wave /tmp/wave.cu -lcublas && ./wave")).toMatchObject({
      code: 0,
      stdout: "gcc 11, runtime 11080, cuBLAS 11\n",
    });
  });

  test("the checks hold native code, and load CUDA from the generation alone", async () => {
    const check = "/opt/gpunode/current/verify/gpu-check";
    expect((await asAlice(`cuobjdump --list-elf ${check}`)).stdout).toContain("sm_86.cubin");
    const libraries = (await asAlice(`env -u LD_LIBRARY_PATH ldd ${check}`)).stdout.match(/libcu.*/g);
    expect(libraries).toEqual(Array(3).fill(expect.stringContaining("=> /opt/gpunode/generations/")));
  });
});
