import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeProject } from "../../engine/project";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { projectRoot } from "../lab/operator";
import { pulumiEnvironment, startPulumi } from "../pulumi";

interface StateResource {
  urn: string;
  type: string;
  outputs: Record<string, unknown>;
}

function resourcesIn(folder: string, stack = "fleet"): StateResource[] {
  const file = path.join(folder, `.pulumi/stacks/gpunode/${stack}.json`);
  return JSON.parse(fs.readFileSync(file, "utf8")).checkpoint.latest.resources;
}

function isRunning(pid: number): boolean {
  try {
    return !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

function providerOf(engine: number): number | undefined {
  return fs
    .readdirSync("/proc")
    .map(Number)
    .find((pid) => {
      try {
        const parent = Number(/\) \S (\d+)/.exec(fs.readFileSync(`/proc/${pid}/stat`, "utf8"))?.[1]);
        return (
          parent === engine &&
          fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("pulumi-resource-gpunode")
        );
      } catch {
        return false;
      }
    });
}

// The tests follow one node through its life, in order.
describeLab("plain pulumi", () => {
  let lab: Lab;
  let env: NodeJS.ProcessEnv;
  let rootBackend: string;
  // The engine writes a Pulumi stack's settings into the repository, so the name must be no one else's.
  const rootStack = `test-${process.pid}`;
  const up = ["up", "--yes", "--skip-preview"];

  async function succeed(args: string[], cwd: string, more: NodeJS.ProcessEnv = {}): Promise<string> {
    const { code, output } = await startPulumi(args, cwd, { ...env, ...more }).ended;
    if (code !== 0) throw new Error(`pulumi ${args.join(" ")} exited with ${code}:\n${output}`);
    return output;
  }
  const inRoot = (...args: string[]) =>
    succeed([...args, "--stack", rootStack], projectRoot, {
      PULUMI_BACKEND_URL: `file://${rootBackend}`,
      GPUNODE_FLEET: path.join(lab.dir, "fleet.yaml"),
    });
  const inFolder = (...args: string[]) => succeed([...args, "--stack", "fleet"], lab.dir);
  const nodeOutputs = (folder: string, stack?: string) =>
    resourcesIn(folder, stack).find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs.nodes;
  const generations = () => resourcesIn(lab.dir).filter(({ type }) => type.endsWith("Generation"));

  const drifted = "cuda-cudart-dev-12-4";
  const isInstalled = async () => (await lab.node("node1").root('dpkg -s "$1"', [drifted])).code === 0;
  async function removeByHand(): Promise<void> {
    await lab.node("node1").root('dpkg --purge --force-depends --force-hold "$1"', [drifted]);
    expect(await isInstalled()).toBe(false);
  }

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1" }] });
    env = pulumiEnvironment(lab.env);
    rootBackend = path.join(lab.dir, "root-backend");
    fs.mkdirSync(rootBackend);
  });
  afterAll(async () => {
    fs.rmSync(path.join(projectRoot, `Pulumi.${rootStack}.yaml`), { force: true });
    await lab?.stop();
  });

  test("a preview of index.ts names the packages and writes no lock", async () => {
    await inRoot("stack", "init");
    const output = await inRoot("preview");
    expect(output).toMatch(/node1 will download [\d.]+ MB/);
    expect(output).toContain("cuda-nvcc-12-4 12.4.131");
    expect(fs.existsSync(path.join(lab.dir, "fleet.lock"))).toBe(false);
  });

  test("up provisions and verifies the node", async () => {
    await inRoot(...up);
    expect(nodeOutputs(rootBackend, rootStack)).toMatchObject({
      node1: { status: "verified", versions: { cuda: "12.4.1" } },
    });
    expect((await lab.node("node1").ssh("nvcc -V", "alice")).stdout).toContain("V12.4.131");
    expect(fs.existsSync(path.join(lab.dir, "fleet.lock"))).toBe(true);
  });

  test("a refresh and a second up change nothing", async () => {
    expect(await inRoot("refresh", "--yes", "--skip-preview")).not.toMatch(/updated|Not refreshed/);
    expect(await inRoot(...up)).toMatch(/Resources:\s+4 unchanged/);
  });

  test("refresh notices a package removed by hand, and up repairs it", async () => {
    await removeByHand();
    const output = await inRoot("refresh", "--yes", "--skip-preview");
    expect(output).toContain(`${drifted} is missing`);
    expect(output).toMatch(/~ \d updated/);
    await inRoot(...up);
    expect(await isInstalled()).toBe(true);
  });

  test("the CLI and plain pulumi share the state of a folder that init made", async () => {
    expect(await lab.gpunode(["up", "--yes"])).toMatchObject({ code: 0 });
    writeProject(lab.dir);
    expect(await inFolder(...up)).toMatch(/Resources:\s+4 unchanged/);
  });

  test("the provider exits with a killed engine, and the CLI takes over from there", async () => {
    await removeByHand();
    const engine = startPulumi([...up, "--stack", "fleet"], lab.dir, env);
    let ended = false;
    void engine.ended.then(() => (ended = true));
    const state = () => fs.readFileSync(path.join(lab.dir, ".pulumi/stacks/gpunode/fleet.json"), "utf8");
    // The engine prints that it is updating before it has written that to the state.
    while (!ended && !state().includes("pending_operations")) await sleep(20);
    const provider = providerOf(engine.process.pid as number);
    expect(provider).toBeDefined();
    engine.process.kill("SIGKILL");
    while (isRunning(provider as number)) await sleep(50);

    const locks = path.join(lab.dir, ".pulumi/locks/organization/gpunode/fleet");
    const held = () => fs.readdirSync(locks).filter((name) => name.endsWith(".json"));
    expect(held()).toHaveLength(1);
    expect(state()).toContain("pending_operations");
    expect(await lab.gpunode(["up", "--yes"])).toMatchObject({ code: 0 });
    expect(held()).toEqual([]);
    expect(state()).not.toContain("pending_operations");
    expect(await isInstalled()).toBe(true);
  });

  test("a GpuNode in another program keeps its secrets out of the state", async () => {
    const folder = path.join(lab.dir, "program");
    writeProject(folder);
    const { host, user, identityFile = "", knownHosts } = lab.node("node1").target;
    const privateKey = fs.readFileSync(identityFile, "utf8");
    const args = {
      ...{ host, user, knownHosts, privateKey, sudoPassword: "correct horse", waitSeconds: 30 },
      ...{ cuda: "12.4", cudnn: "9", lockFile: "../fleet.lock" },
      repository: { url: `${lab.url}/cuda/repos/{distro}/{arch}`, key: "../repository.pub" },
    };
    const program = `const node = new (require("gpunode").GpuNode)("one", JSON.parse(process.env.NODE));
      exports.nodes = { status: node.status, versions: node.versions };`;
    fs.writeFileSync(path.join(folder, "index.cjs"), program);
    const given = { NODE: JSON.stringify(args), PULUMI_CONFIG_PASSPHRASE: "a phrase" };
    await succeed(["stack", "init", "open"], folder);
    const refused = await startPulumi(up, folder, { ...env, NODE: given.NODE }).ended;
    expect(refused).toMatchObject({ code: 255, output: expect.stringContaining("passphrase is empty") });
    expect(JSON.stringify(resourcesIn(folder, "open"))).not.toMatch(/ciphertext|correct horse/);

    await succeed(["stack", "init", "fleet"], folder, given);
    const output = await succeed([...up, "--diff"], folder, given);
    expect(await succeed(["refresh", "--yes", "--skip-preview"], folder, given)).not.toContain(
      "Not refreshed",
    );

    expect(nodeOutputs(folder)).toMatchObject({ status: "installed", versions: { cuda: "12.4.1" } });
    const state = fs.readFileSync(path.join(folder, ".pulumi/stacks/gpunode/fleet.json"), "utf8");
    expect(state).toContain("ciphertext");
    for (const secret of ["correct horse", privateKey.split("\n")[2] as string]) {
      expect(state + output).not.toContain(secret);
    }
  });

  test("an impossible request fails with its reason alone, and forgets no node", async () => {
    const fleet = fs.readFileSync(path.join(lab.dir, "fleet.yaml"), "utf8");
    fs.writeFileSync(path.join(lab.dir, "old.yaml"), fleet.replace("cuda: 12.4", "cuda: 10.2"));
    const run = startPulumi([...up, "--stack", "fleet"], lab.dir, { ...env, GPUNODE_FLEET: "old.yaml" });
    const { code, output } = await run.ended;
    expect(code).not.toBe(0);
    expect(output).toMatch(/error: old\.yaml:\d+ +node1: /);
    expect(output).not.toMatch(/^\s+at |PromiseRejection/m);
    expect(generations()).toHaveLength(2);
  });

  test("an unreachable node is pending and keeps its resources", async () => {
    const before = generations().map(({ outputs }) => outputs);
    await lab.node("node1").stop();
    expect(await inFolder(...up)).toContain("node1 is pending (unreachable)");
    expect(nodeOutputs(lab.dir)).toMatchObject({
      node1: { status: "pending", versions: { cuda: "12.4.1" } },
    });
    expect(generations().map(({ outputs }) => outputs)).toEqual(before);
    await lab.node("node1").start();
  });

  test("pulumi destroy only forgets", async () => {
    await inFolder("destroy", "--yes", "--skip-preview");
    expect(resourcesIn(lab.dir) ?? []).toEqual([]);
    expect((await lab.node("node1").ssh("nvcc -V", "alice")).code).toBe(0);
  });

  test("gpunode destroy empties a node that the state has forgotten", async () => {
    expect(await lab.gpunode(["destroy", "--yes"])).toMatchObject({ code: 0 });
    expect(await isInstalled()).toBe(false);
    expect(generations()).toEqual([]);
  });
});
