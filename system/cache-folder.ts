import os from "node:os";
import path from "node:path";

/** The controller's folder for files that can be downloaded or made again. */
export function cacheFolder(): string {
  return path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "gpunode");
}
