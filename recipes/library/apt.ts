import { upstreamVersion } from "../../catalog/version";
import { type PackageIndex, pinOf } from "../../model/package-index";
import { apt } from "../../platform/apt";
import { type ClosureRule, ofOneRelease } from "../../platform/closure";
import type { LibraryBuild, LibraryPackages } from "../available";

/** Every build has the same names. Its version says which CUDA it is for: 2.28.3-1+cuda13.0. */
export function libraryBuilds(index: PackageIndex, { roots, own }: LibraryPackages): LibraryBuild[] {
  return (index.get(roots[0]) ?? []).flatMap(({ version }) => {
    const cuda = /\+cuda(\d+\.\d+)/.exec(version)?.[1];
    const found = roots.flatMap((name) => index.get(name)?.find((it) => it.version === version) ?? []);
    if (cuda === undefined || found.length < roots.length) return [];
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
