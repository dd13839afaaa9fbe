import os from "node:os";
import path from "node:path";

/** Where the controller keeps what it can always get again. */
export function cacheFolder(): string {
  return path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "gpunode");
}
