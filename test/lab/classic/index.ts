/** A server as it was set up by hand in 2015. CONTRIBUTING.md says which of its parts are stand-ins. */
import fs from "node:fs";
import path from "node:path";
import type { Lab, NodeSpec } from "..";
import { cacheFolder } from "../cache";
import { buildDeb, type Package } from "../repository/deb";
import { program } from "../repository/tree";

export const classicNode: NodeSpec = {
  name: "k40",
  os: "ubuntu14.04",
  gpus: ["K40c", "K20m", "K20m"],
  driver: "346",
};

/** What Caffe's guide had its readers install. The stand-in tree uses none but protoc, so they are empty. */
const libraries: Package[] = [
  ...[
    ...["atlas-base", "boost-filesystem", "boost-system", "boost-thread", "gflags", "google-glog", "hdf5"],
    ...["leveldb", "lmdb", "protobuf", "snappy"],
  ].map((it) => ({ name: `lib${it}-dev`, version: "1" })),
  {
    name: "protobuf-compiler",
    version: "2.5.0",
    files: { "usr/bin/protoc": program(path.join(__dirname, "protoc.sh")) },
  },
];

/** Gives `classicNode` CUDA 7.0 from NVIDIA's packages, cuDNN 3 copied into it, and a Caffe in ~admin/caffe. */
export async function buildByHand(lab: Lab): Promise<void> {
  const node = lab.node(classicNode.name);
  const send = (file: string, folder = "."): string => {
    const name = path.join(folder, path.basename(file));
    fs.cpSync(file, node.path(`/srv/2015/${name}`), { recursive: true });
    return name;
  };
  send(path.join(__dirname, "caffe"));
  for (const it of libraries) send(buildDeb(cacheFolder("repository"), it).file, "libraries");
  const files = [
    await lab.repository.legacyDeb("ubuntu1404", { version: "7.0-28", retiredKey: true }),
    await lab.repository.cudnnArchive("3.0.8"),
    lab.repository.keyFile,
  ];
  const script = fs.readFileSync(path.join(__dirname, "by-hand.sh"), "utf8");
  const { code, stdout, stderr } = await node.root(
    script,
    files.map((it) => send(it)),
  );
  if (code !== 0) throw new Error(`The hand-built server could not be set up.\n${stdout}${stderr}`);
}
