// Choosing a generation with zsh, and with Debian's Environment Modules and Lmod.
import fs from "node:fs";
import path from "node:path";
import { versionPath } from "../../recipes/generation/versions";
import { Pool } from "../../ssh/pool";
import { type Lab, startLab } from "../lab";
import { cacheFolder } from "../lab/cache";
import { converge, readyPlans } from "../lab/converge";
import { quickToolkit } from "../lab/gpu";
import { describeLab } from "../lab/jest";
import { seriesOf, toolkitRelease } from "../lab/repository/releases";

describeLab("a user's own shell", () => {
  let lab: Lab;
  const pool = new Pool();
  const paths: Record<string, string> = {};
  const show = 'echo "$CUDA_HOME $(command -v nvcc) ${LD_LIBRARY_PATH%%:*} $CUDAARCHS $GPUNODE_GENCODE"';
  const flags =
    "75-real;86 -gencode=arch=compute_75,code=sm_75 -gencode=arch=compute_86,code=sm_86 -gencode=arch=compute_86,code=compute_86";
  const using = (cuda: string, rest = flags) =>
    `${paths[cuda]}/cuda ${paths[cuda]}/cuda/bin/nvcc ${paths[cuda]}/lib ${rest}`;
  const lines = async (shell: string, ...commands: string[]) => {
    const script = commands.map((it) => `${it}; ${show}`).join("; ");
    const { stdout, stderr } = await lab.node("node1").ssh(`${shell} -c '${script}'`, "alice");
    return `${stdout}${stderr}`.replace(/\n$/, "").split("\n");
  };
  const install = async (name: string) => {
    const { code, stderr } = await lab
      .node("node1")
      .root('apt-get install -qy --no-install-recommends "$1"', [name]);
    if (code !== 0) throw new Error(stderr);
  };

  beforeAll(async () => {
    lab = await startLab({ debian: "all", nodes: [{ name: "node1", gpus: ["7.5", "8.6"] }] });
    await install("zsh");
    // The older is current, which is not the one that a module system would take for the default.
    for (const { release, nvcc } of ["12.8.0", "12.4.1"].map(toolkitRelease)) {
      const cuda = seriesOf(release);
      const toolkit = await quickToolkit({ cacheDir: cacheFolder("repository"), release, nvccVersion: nvcc });
      fs.cpSync(toolkit, lab.node("node1").path(`/usr/local/cuda-${cuda}`), {
        recursive: true,
        verbatimSymlinks: true,
      });
      const defaults = {
        cuda: { version: cuda, from: "installed" },
        driver: "keep",
        cudnn: "none",
        openblas: "none",
      };
      lab.writeFleet({ defaults, nodes: { node1: {} } });
      for (const plan of await readyPlans(pool, path.join(lab.dir, "fleet.yaml"))) {
        await converge(pool, plan);
        paths[cuda] = versionPath(plan.stack);
      }
    }
  }, 900_000);
  afterAll(async () => {
    pool.close();
    await lab?.stop();
  });

  test.each(["bash", "zsh"])("%s sources use.sh again and again", async (shell) => {
    const uses = ["12.8", "12.8", "current"].map((it) => `. /opt/gpunode/use.sh ${it}`);
    expect(await lines(shell, ...uses)).toEqual([using("12.8"), using("12.8"), using("12.4")]);
  });

  test.each([
    ["environment-modules", "/usr/share/modules/init/bash"],
    ["lmod", "/usr/share/lmod/lmod/init/bash"],
  ])("%s loads one, and unloads it", async (name, init) => {
    await install(name);
    const load = `. ${init}; module use /opt/gpunode/modulefiles; module load gpunode/12.8`;
    expect(await lines("bash", load, "module unload gpunode", "module load gpunode")).toEqual([
      using("12.8"),
      using("12.4", " "),
      using("12.4"),
    ]);
    const [loaded, , unloaded] = await lines(
      "bash",
      `${load}; echo $LD_RUN_PATH`,
      "module purge; echo ${LD_RUN_PATH-unset}",
    );
    expect([loaded, unloaded]).toEqual([`${paths["12.8"]}/cuda/lib64`, "unset"]);
  });
});
