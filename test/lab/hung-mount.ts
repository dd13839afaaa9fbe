import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import type { LabNode } from "./node";

/** In CI a machine that cannot is a failure. */
export const canHangMounts = fs.existsSync("/dev/fuse") || Boolean(process.env.CI);

/** Covers a folder of the node with a real FUSE mount whose server never answers. Returns what removes it. */
export async function hangMount(node: LabNode, folder: string): Promise<() => Promise<void>> {
  const device = fs.openSync("/dev/fuse", "r+");
  const onNode = async (...command: string[]): Promise<void> => {
    const child = spawn("nsenter", ["-t", await node.initPid(), "-m", "-p", ...command], {
      stdio: ["ignore", "ignore", "inherit", command[0] === "/bin/mount" ? device : "ignore"],
      env: { PATH: "/usr/sbin:/usr/bin" },
    });
    const [code] = await once(child, "exit");
    if (code !== 0) throw new Error(`${command.join(" ")} failed on ${node.name}.`);
  };
  const options = "fd=3,rootmode=40000,user_id=0,group_id=0,allow_other";
  await onNode("/bin/mkdir", "-p", folder);
  await onNode("/bin/mount", "-cin", "-t", "fuse.dead", "-o", options, "dead", folder);
  return async () => {
    // This frees all that wait for the mount, as this process's end would, even if the node has gone.
    fs.closeSync(device);
    await onNode("/bin/umount", "-cilnf", folder);
  };
}
