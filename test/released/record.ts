// Usage: record.ts FOLDER
// Provisions lab nodes with the release's own build, and copies what that stored into FOLDER. Only the names of this
// machine and of its folders are changed.
import fs from "node:fs";
import path from "node:path";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { operator } from "../../system/operator";
import { outputOf } from "../lab/processes";
import { withLab } from "../lab/session";
import { nodes, provision } from "./provision";
import { recordedFolder } from "./recorded";

const folder = path.resolve(process.argv[2] ?? "");
const onController = "fleet.yaml format-1.lock fleet.lock solver audit.json bench.json".split(" ");

void withLab({ nodes }, async (lab) => {
  const released = await provision(lab);
  const save = (from: string, name: string) => fs.cpSync(from, path.join(folder, name), { recursive: true });
  const rename = `s|${lab.dir}|${recordedFolder}|g; s|${operator()}|admin@controller|g`;
  for (const { name } of nodes) {
    const pack = fs.readFileSync(path.join(__dirname, "pack-node.sh"), "utf8");
    outputOf(`Packing ${name}'s files`, await lab.node(name).root(pack, [rename]));
    save(lab.node(name).path("/tmp/node.tar.gz"), `${name}.tar.gz`);
  }
  // The audit then has a finding to save, and exits 1.
  await lab
    .node("node2")
    .root("echo 0000:3c:00.0 narrow-link >/etc/gpunode-lab/faults; rm /etc/profile.d/zz-*");
  for (const command of ["audit", "bench"])
    await released(command, "-o", `${command}.json`).catch(() => undefined);
  for (const file of onController) save(path.join(lab.dir, file), file);
  save(path.join(lab.repository.dir, "debian12/x86_64/Packages.gz"), "Packages.gz");
  save(lab.repository.keyFile, "repository.pub");
  const state = fs
    .readFileSync(path.join(lab.dir, ".pulumi/stacks/gpunode/fleet.json"), "utf8")
    .replaceAll(lab.dir, recordedFolder)
    .replace(/(?<="__stack": ")[^"]*/g, (packed) => {
      const stack = inflateRawSync(Buffer.from(packed, "base64")).toString();
      return deflateRawSync(stack.replaceAll(lab.dir, recordedFolder)).toString("base64");
    })
    .replaceAll(operator(), "admin@controller")
    .replace(/project:\/\/\/[^"]*?\/(dist|node_modules)\//g, "project:///$1/");
  fs.writeFileSync(path.join(folder, "state.json"), state);
  return 0;
});
