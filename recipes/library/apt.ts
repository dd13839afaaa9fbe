import { upstreamVersion } from "../../catalog/version";
import { type IndexedPackage, type PackageIndex, pinOf } from "../../model/package-index";
import { apt } from "../../platform/apt";
import { satisfies } from "../../platform/apt/package-index";
import { type ClosureRule, ofOneRelease } from "../../platform/closure";
import type { LibraryBuild, LibraryPackages } from "../available";

/** A partial copy of the repository may have a build's headers and lack its libraries. */
function lacksDependency(index: PackageIndex, { depends }: IndexedPackage, own: RegExp): boolean {
  return depends.some((group) =>
    group.every(
      (needed) =>
        own.test(needed.name) &&
        needed.operator === "=" &&
        !index.get(needed.name)?.some((it) => satisfies(it.version, needed)),
    ),
  );
}

/** Every build has the same names. Its version says which CUDA it is for: 2.28.3-1+cuda13.0. */
export function libraryBuilds(index: PackageIndex, { roots, own }: LibraryPackages): LibraryBuild[] {
  return (index.get(roots[0]) ?? []).flatMap(({ version }) => {
    const cuda = /\+cuda(\d+\.\d+)/.exec(version)?.[1];
    const found = roots.flatMap((name) => index.get(name)?.find((it) => it.version === version) ?? []);
    if (cuda === undefined || found.length < roots.length) return [];
    if (found.some((it) => lacksDependency(index, it, own))) return [];
    const rule: ClosureRule = {
      includes: (it) => own.test(it.name) && it.version === version,
      choose: ofOneRelease,
    };
    return {
      version: upstreamVersion(version),
      cuda,
      packages: () => apt.closure(index, found, rule).map((it) => pinOf(it)),
    };
  });
}
