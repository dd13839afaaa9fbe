// What an administrator did with the released gpunode: a first `up`, and then an upgrade of one node.
import fs from "node:fs";
import path from "node:path";
import type { Lab, NodeSpec } from "../lab";
import { mustRun } from "../lab/processes";
import { buildReleased } from "./build";

export const nodes: NodeSpec[] = [{ name: "node1" }, { name: "node2", gpus: ["7.5", "H100"] }];

/** Leaves the first lock as `format-1.lock`. Gives what runs that gpunode in the lab's folder. */
export async function provision(lab: Lab) {
  const gpunode = await buildReleased();
  for (const { name } of nodes) await lab.node(name).root("dpkg-query -W -f '${Package}\\n' >/root/before");
  // The engine finds the provider on PATH.
  const env = { ...lab.env, PATH: `${path.dirname(gpunode)}:${lab.env.PATH}` };
  const released = (...args: string[]) => mustRun([gpunode, ...args], { cwd: lab.dir, env });
  const inLab = (file: string) => path.join(lab.dir, file);
  fs.mkdirSync(inLab("solver"));
  fs.writeFileSync(inLab("solver/solver"), "#!/bin/sh\necho solved\n", { mode: 0o755 });
  const solver = { folder: "./solver", build: 'install -D solver "$OUT/bin/solver"', check: "solver" };
  lab.writeFleet({
    defaults: { cuda: 12.4, cudnn: 9.1, openblas: "none", keep: 3 },
    groups: {
      speech: { openblas: "distribution", nccl: "auto", driver: 570, libraryPath: false, apps: { solver } },
    },
    nodes: { node1: null, node2: { group: "speech" } },
    rollout: { canary: 0, batch: "100%" },
  });
  await released("up", "--yes");
  fs.copyFileSync(inLab("fleet.lock"), inLab("format-1.lock"));
  await released("upgrade", "--cuda", "12.8", "--limit", "node1", "--yes");
  return released;
}
