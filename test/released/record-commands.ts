// Usage: record-commands.ts FILE
// Records the Pulumi state that the release's own build writes for a node with site commands. The `command` plugin
// is the stand-in of test/pulumi.
import fs from "node:fs";
import path from "node:path";
import { operator } from "../../system/operator";
import { mustRun } from "../lab/processes";
import { withLab } from "../lab/session";
import { pulumiEnvironment } from "../pulumi";
import { buildReleased } from "./build";
import { recordedCommands, recordedFolder } from "./recorded";

void withLab({ nodes: [{ name: "node1" }] }, async (lab) => {
  const gpunode = await buildReleased();
  const { commands, passphrase } = recordedCommands;
  lab.writeFleet({
    defaults: { cuda: 12.4, cudnn: "none", openblas: "none" },
    nodes: { node1: { commands } },
  });
  const env = { ...pulumiEnvironment(lab.env), PULUMI_CONFIG_PASSPHRASE: passphrase };
  await mustRun([gpunode, "up", "--yes"], { cwd: lab.dir, env });
  const state = fs
    .readFileSync(path.join(lab.dir, ".pulumi/stacks/gpunode/fleet.json"), "utf8")
    .replaceAll(lab.dir, recordedFolder)
    .replaceAll(operator(), "admin@controller")
    .replace(/project:\/\/\/[^"]*?\/(dist|node_modules)\//g, "project:///$1/");
  fs.writeFileSync(process.argv[2] ?? "", state);
  return 0;
});
