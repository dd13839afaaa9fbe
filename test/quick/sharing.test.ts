// A change to one node must not reach another: through a second name, or through a folder that both have.
import fs from "node:fs";
import path from "node:path";
import { remove } from "../../node/apply/remove";
import type { ReadyPlan } from "../../plan/plan";
import { hasWork } from "../../plan/plan-fleet";
import { Pool } from "../../ssh/pool";
import { type Lab, startLab } from "../lab";
import { bindMount } from "../lab/bind-mount";
import { converge, optionsOf, readyPlans } from "../lab/converge";
import { asRoot } from "../lab/gpu-users";
import { describeLab } from "../lab/jest";
import { mustRun } from "../lab/processes";

describeLab("nodes that are not apart", () => {
  let lab: Lab;
  let second: string;
  const pool = new Pool();
  const sh = (name: string, script: string) => asRoot(lab.node(name), script);
  const write = (nodes: object) =>
    lab.writeFleet({ defaults: { cuda: "12.4", cudnn: "none", openblas: "none" }, nodes });
  const plan = async (nodes: object, only?: string): Promise<ReadyPlan> => {
    write(nodes);
    const [found] = await readyPlans(pool, path.join(lab.dir, "fleet.yaml"), only);
    if (!found) throw new Error("No node is in reach.");
    return found;
  };
  const mount = (name: string, folder: string, place: string) => {
    const source = path.join(lab.dir, "..", folder);
    fs.mkdirSync(source, { recursive: true, mode: 0o755 });
    return bindMount(lab.node(name), source, place);
  };
  const mountOwn = async () => {
    await mount("node1", "opt", "/opt");
    await mount("node1", "local", "/usr/local");
  };
  const both = { node1: {}, node2: {} };

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1" }, { name: "node2" }] });
    const node = lab.node("node1");
    second = node.address.replace(/\d+$/, "200");
    await mustRun([
      "nsenter",
      "-t",
      await node.initPid(),
      "-n",
      "ip",
      "address",
      "add",
      `${second}/24`,
      "dev",
      "eth0",
    ]);
  });
  afterAll(async () => {
    pool.close();
    await lab?.stop();
  });

  test("two names for one address and port are refused by `validate`", async () => {
    write({ node1: {}, thesis: { host: lab.node("node1").address, port: 22, hold: "until May" } });
    expect(await lab.gpunode(["validate"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/thesis: It is the same machine as node1 .*port 22/),
    });
  });

  test("a held machine is not changed through its other address, though that was never logged in to", async () => {
    const knownHosts = () => fs.readFileSync(path.join(lab.dir, "known_hosts"), "utf8");
    const before = knownHosts();
    await expect(plan({ node1: {}, thesis: { host: second, hold: "until May" } })).rejects.toThrow(
      /thesis: It is the same machine as node1 .*same boot id/,
    );
    expect(await lab.gpunode(["destroy", "--yes"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("same machine"),
    });
    expect(knownHosts()).toBe(before);
  });

  test("one machine under two known addresses is refused", async () => {
    const file = path.join(lab.dir, "known_hosts");
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace("node1,", `node1,${second},`));
    const nodes = { node1: {}, other: { host: second } };
    await expect(plan(nodes)).rejects.toThrow("same boot id");
    await expect(plan(nodes, "other")).rejects.toThrow("same boot id");
  });

  test("an empty /opt that two nodes share is refused before either is changed", async () => {
    await mountOwn();
    await mount("node2", "opt", "/opt");
    await expect(plan(both)).rejects.toThrow(/node\d: \/opt\/gpunode is shared with node\d/);
    expect(await sh("node1", "ls -A /opt")).toBe("");
  });

  test("once one has it, the other is refused, in any fleet", async () => {
    await converge(pool, await plan({ node1: {} }));
    await expect(plan({ node2: {} })).rejects.toThrow("/opt/gpunode is shared with another machine, node1,");
  });

  test("where both were provisioned with no mark, destroy takes nothing from the other", async () => {
    await sh("node1", "rm /opt/gpunode/.gpunode-machine");
    await sh("node2", "mkdir -p /var/lib/gpunode/jobs");
    write(both);
    expect(await lab.gpunode(["destroy", "--yes", "--limit", "node2"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("/opt/gpunode is shared with"),
    });
    expect(await sh("node2", "/opt/gpunode/current/cuda/bin/nvcc -V")).toContain("release 12.4");
  });

  test("partitions of a node's own are fine: with no mark, after a reboot, and under a new name", async () => {
    await lab.node("node2").reboot();
    await lab.node("node1").reboot();
    await mustRun(["nsenter", "-t", await lab.node("node1").initPid(), "-u", "hostname", "renamed"]);
    pool.close();
    await mountOwn();
    await mount("node2", "other-opt", "/opt");
    const changed = await plan({ ...both, node1: { libraryPath: false } }, "node1");
    expect(hasWork(changed)).toBe(true);
    await converge(pool, changed);
    await remove(pool.get(changed.node.address), optionsOf(changed));
    expect(await sh("node1", "ls -A /opt /usr/local /etc | grep gpunode | grep -v lab || true")).toBe("");
  });
});
