import { mkdtempSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";

let folder: string | undefined;

/** A folder that only this account can enter, for this process's sockets and keys. It goes when the process ends. */
export function runFolder(): string {
  if (folder !== undefined) return folder;
  const made = mkdtempSync(path.join(os.tmpdir(), "gpunode-"));
  process.once("exit", () => rmSync(made, { recursive: true, force: true }));
  return (folder = made);
}
