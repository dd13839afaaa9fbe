import { upstreamVersion } from "../../catalog/version";
import { type Available, named, type PackageIndex } from "../../model/package-index";
import { fromSameSource } from "../../platform/apt/available";

export function distributionOpenblas(index: PackageIndex): Available[] {
  return named(index, /^libopenblas-dev$/).map((root) => ({
    version: upstreamVersion(root.version),
    packages: () => fromSameSource(index, root),
  }));
}
