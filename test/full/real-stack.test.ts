// Real nvcc, cudart, cuBLAS and cuDNN, and OpenBLAS built from its source, over real SSH and apt.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import YAML from "yaml";
import { type Lab, startLab } from "../lab";
import { debianSource } from "../lab/debian-source";
import { describeLab } from "../lab/jest";
import { projectRoot } from "../lab/operator";
import { pulumiEnvironment, startPulumi } from "../pulumi";

const program = `
#include <cstdio>
#include <cblas.h>
#include <cublas_v2.h>
#include <cudnn.h>
__global__ void twice(float *x) { x[threadIdx.x] *= 2; }
int main() {
  int major = 0;
  cublasGetProperty(MAJOR_VERSION, &major);
  const float x[] = {1, 2, 3};
  printf("cuBLAS %d, cuDNN %zu, dot %g, %s\\n", major, cudnnGetVersion() / 10000, cblas_sdot(3, x, 1, x, 1), openblas_get_config());
}`;

const gpus = ["7.5", "8.6"];
const hour = 3_600_000;

describeLab("a node with the real stack", () => {
  let lab: Lab;
  const alice = (command: string) => lab.node("node1").ssh(command, "alice");

  beforeAll(async () => {
    lab = await startLab({
      tier: "full",
      debian: "all",
      nodes: [
        { name: "node1", gpus },
        { name: "node2", gpus, nouveau: true, compiler: false },
      ],
    });
    const archive = await debianSource("openblas", "bookworm");
    const sha256 = createHash("sha256").update(fs.readFileSync(archive)).digest("hex");
    // Debian's source takes LAPACK from a package. One kernel set keeps the build to minutes.
    const options = { TARGET: "NEHALEM", NO_LAPACKE: "1" };
    lab.writeFleet({
      defaults: {
        cuda: "12.4",
        cudnn: "9",
        openblas: { version: "0.3.21", archive, sha256, options, packages: ["liblapack-dev"] },
      },
      nodes: { node1: { host: lab.node("node1").address } },
    });
  }, hour);
  afterAll(() => lab?.stop());

  test(
    "up ends verified, by NVIDIA's own deviceQuery",
    async () => {
      const { code, stdout } = await lab.gpunode(["up", "--yes", "--json"]);
      expect(JSON.parse(stdout).nodes).toMatchObject([
        { status: "verified", verification: { deviceQuery: "toolkit" } },
      ]);
      expect(code).toBe(0);
    },
    hour,
  );

  test("another user gets the pinned nvcc", async () => {
    expect((await alice("nvcc -V")).stdout).toContain("release 12.4, V12.4.131");
  });

  test("that user's program compiles, links and loads against all three, with no flag but -l", async () => {
    fs.writeFileSync(path.join(lab.node("node1").path("/tmp"), "all.cu"), program);
    const built = await alice("nvcc -cudart shared -o all /tmp/all.cu -lcublas -lcudnn -lopenblas && ./all");
    expect(built).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^cuBLAS 12, cuDNN 9, dot 14, OpenBLAS 0\.3\.21 .*NEHALEM/),
    });
    for (const prefix of ["", "env -u LD_LIBRARY_PATH"]) {
      const lines = (await alice(`${prefix} ldd all | grep -E 'libcu|openblas'`)).stdout.trim().split("\n");
      expect(lines.length).toBeGreaterThanOrEqual(4);
      for (const line of lines) expect(line).toContain("=> /opt/gpunode/generations/");
    }
  });

  test("the checks hold native code for both cards", async () => {
    const { stdout } = await alice("cuobjdump -lelf /opt/gpunode/current/verify/gpu-check");
    expect([...new Set(stdout.match(/sm_\d+/g))].sort()).toEqual(["sm_75", "sm_86"]);
  });

  test("a second up changes nothing", async () => {
    expect(JSON.parse((await lab.gpunode(["up", "--json"])).stdout).nodes).toMatchObject([
      { status: "unchanged" },
    ]);
  });

  test(
    "plain pulumi up on index.ts takes a bare node with nouveau to the same, through a reboot",
    async () => {
      // It is the same fleet, so that node2 gets node1's build.
      const file = path.join(lab.dir, "fleet.yaml");
      const fleet = YAML.parse(fs.readFileSync(file, "utf8"));
      fs.writeFileSync(file, YAML.stringify({ ...fleet, nodes: { node2: { reboot: true } } }));
      const env = {
        ...pulumiEnvironment(lab.env),
        GPUNODE_FLEET: file,
        PULUMI_BACKEND_URL: `file://${lab.filesDir}`,
      };
      const stack = `full-${process.pid}`;
      const pulumi = (...args: string[]) => startPulumi(args, projectRoot, env).ended;
      try {
        await pulumi("stack", "init", stack);
        const { code, output } = await pulumi("up", "--yes", "--stack", stack);
        expect([code, output]).toEqual([
          0,
          expect.stringMatching(/reboot, to load the driver[^]*"verified"/),
        ]);
        expect(output).toContain("unpack OpenBLAS");
        expect((await lab.node("node2").ssh("nvcc -V", "alice")).stdout).toContain("V12.4.131");
        await lab.node("node2").root("dpkg -r --force-depends cuda-cuobjdump-12-4");
        expect((await pulumi("refresh", "--yes", "--diff", "--stack", stack)).output).toContain(
          "cuda-cuobjdump-12-4 is missing",
        );
      } finally {
        fs.writeFileSync(file, YAML.stringify(fleet));
        fs.rmSync(path.join(projectRoot, `Pulumi.${stack}.yaml`), { force: true });
      }
    },
    hour,
  );

  test(
    "another CUDA makes a new generation, and does not build OpenBLAS again",
    async () => {
      const file = path.join(lab.dir, "fleet.yaml");
      fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/cuda: .*/, "cuda: 12.8"));
      const { code, stdout, stderr } = await lab.gpunode(["up", "--yes"]);
      expect([code, stdout]).toEqual([0, expect.stringContaining("verified: CUDA 12.8")]);
      expect(stderr).not.toContain("build OpenBLAS");
      expect((await alice("nvcc -V && ./all")).stdout).toMatch(/release 12\.8[^]*dot 14/);
    },
    hour,
  );
});
