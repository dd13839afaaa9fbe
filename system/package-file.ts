import path from "node:path";

/** A file of this package, by its path from the root, whether the code runs from source, dist or the bundle. */
export function packageFile(file: string): string {
  return path.join(path.dirname(require.resolve("gpunode/package.json")), file);
}
