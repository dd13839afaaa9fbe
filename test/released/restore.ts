// Gives a lab the recorded fleet and nodes. They name the lab's address and key in place of those that were recorded.
import fs from "node:fs";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { dearmour, fingerprints } from "../../system/keyring";
import type { Lab } from "../lab";
import { cacheFolder } from "../lab/cache";
import { outputOf } from "../lab/processes";
import { publish } from "../lab/repository/flat";
import { signingKey } from "../lab/repository/signing";
import { nodes } from "./provision";
import { recorded, recordedFolder } from "./recorded";

/** The index as it was, since the lab's packages change. Each package is an empty file, so that none can be fetched. */
function serveIndex(lab: Lab): void {
  const folder = path.join(lab.repository.dir, "debian12/x86_64");
  fs.rmSync(folder, { recursive: true });
  fs.mkdirSync(folder);
  const index = gunzipSync(fs.readFileSync(recorded("Packages.gz"))).toString();
  const debs = index
    .trim()
    .split("\n\n")
    .map((it) => ({ file: path.join(folder, /^Filename: (.*)/m.exec(it)?.[1] ?? ""), stanza: `${it}\n` }));
  for (const { file } of debs) fs.writeFileSync(file, "");
  publish(folder, debs, signingKey(cacheFolder("repository"), "repository"));
}

function keyOf(file: string) {
  const keyring = dearmour(fs.readFileSync(file));
  return { text: keyring.toString("base64"), fingerprint: fingerprints(keyring).join() };
}

export async function restore(lab: Lab): Promise<void> {
  serveIndex(lab);
  const [then, now] = [keyOf(recorded("repository.pub")), keyOf(lab.repository.keyFile)];
  const files = { "fleet.yaml": ".", "fleet.lock": ".", "state.json": ".pulumi/stacks/gpunode" };
  for (const [name, folder] of Object.entries(files)) {
    const text = fs
      .readFileSync(recorded(name), "utf8")
      .replace(/http:\/\/[^/]*\/cuda\/repos/g, lab.repository.url)
      .replaceAll(then.text, now.text)
      .replaceAll(then.fingerprint, now.fingerprint)
      .replaceAll(recordedFolder, lab.dir);
    fs.mkdirSync(path.join(lab.dir, folder), { recursive: true });
    fs.writeFileSync(path.join(lab.dir, folder, name.replace("state", "fleet")), text);
  }
  fs.writeFileSync(path.join(lab.dir, ".pulumi/meta.yaml"), "version: 1\n");
  fs.cpSync(recorded("solver"), path.join(lab.dir, "solver"), { recursive: true });
  const unpack = fs.readFileSync(path.join(__dirname, "unpack-node.sh"), "utf8");
  await Promise.all(
    nodes.map(async ({ name }) => {
      fs.copyFileSync(recorded(`${name}.tar.gz`), lab.node(name).path("/tmp/node.tar.gz"));
      outputOf(`Restoring ${name}`, await lab.node(name).root(unpack, [lab.repository.url, now.text]));
    }),
  );
}
