// Lets many runs start from one prepared disk, and lets one node's disk fill up.
import fs from "node:fs";
import path from "node:path";
import type { LabNode } from "../lab";
import type { Layers } from "../lab/layers";
import { type Command, mustRun } from "../lab/processes";

function besideNode({ machine }: LabNode, command: Command): Promise<string> {
  return mustRun(["nsenter", "-t", machine.pid, "-m", ...command]);
}

/** The node's disk as it is now. `below` is what `loadDisk` last gave it. The node is left off. */
export async function saveDisk(node: LabNode, below?: Layers): Promise<Layers> {
  const { dir, layers } = node.machine;
  await node.stop();
  const saved = path.join(fs.mkdtempSync(path.join(dir, "saved-")), "upper");
  await besideNode(node, ["cp", "-a", path.join(dir, below ? "disk/upper" : "upper"), saved]);
  return [saved, ...(below ?? layers)];
}

/** Boots the node from a copy of a saved disk, with its own name and host key. */
export async function loadDisk(node: LabNode, disk: Layers): Promise<void> {
  await node.stop();
  await besideNode(node, ["sh", path.join(__dirname, "disk.sh"), node.machine.dir, disk.join(":")]);
  await node.start();
}

/** Leaves no block free, as another program's files would. What is deleted after that can be written again. */
export async function fillDisk(node: LabNode): Promise<void> {
  // The kernel refuses a size below what is in use, and a program may write between the two commands.
  const shrink =
    'for _ in $(seq 500); do mount -o "remount,size=$(df -k --output=used "$1" | tail -n 1 | tr -d " ")k" "$1" && exit; done';
  await besideNode(node, ["sh", "-c", shrink, "sh", path.join(node.machine.dir, "disk")]);
}

export async function freeDisk(node: LabNode): Promise<void> {
  await besideNode(node, ["mount", "-o", "remount,size=8g", path.join(node.machine.dir, "disk")]);
}
