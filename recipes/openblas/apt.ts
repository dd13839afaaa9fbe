import { upstreamVersion } from "../../catalog/version";
import { type Available, fromSameSource, named } from "../../platform/apt/available";
import type { PackageIndex } from "../../platform/apt/package-index";

export function distributionOpenblas(index: PackageIndex): Available[] {
  return named(index, /^libopenblas-dev$/).map((root) => ({
    version: upstreamVersion(root.version),
    packages: () => fromSameSource(index, root),
  }));
}
