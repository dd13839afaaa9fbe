import path from "node:path";

/** The path of a file that is shipped as it is in this folder, whether the code runs from source, dist or the bundle. */
export function packageFile(name: string): string {
  return path.join(path.dirname(require.resolve("gpunode/package.json")), "ssh", name);
}
