// The toolkits and compilers that an apt index has, and the packages that make up each.
import { compareVersions, upstreamVersion } from "../../catalog/version";
import { type IndexedPackage, named, type PackageIndex, pinOf } from "../../model/package-index";
import type { PinnedPackage } from "../../model/packages";
import { apt } from "../../platform/apt";
import { fromSameSource } from "../../platform/apt/available";
import { type ClosureRule, ofOneRelease } from "../../platform/closure";
import type { AvailableToolkit } from "../available";

/** The toolkit does not depend on it, but the same release's `cuda-X-Y` does, and so names its version. */
function demoSuiteOf(index: PackageIndex, toolkit: IndexedPackage): PinnedPackage | undefined {
  const name = toolkit.name.replace("toolkit", "demo-suite");
  const whole = index.get(toolkit.name.replace("toolkit-", ""))?.find((it) => it.version === toolkit.version);
  const rule: ClosureRule = { includes: (it) => it.name === name, choose: ofOneRelease };
  const suite = apt.closure(index, whole ? [whole] : [], rule).find(rule.includes) ?? index.get(name)?.[0];
  return suite && pinOf(suite);
}

/** `cuda-toolkit-X-Y` has everything but a driver. `cuda` and `cuda-X-Y` would pull one in. */
export function repositoryToolkits(index: PackageIndex): AvailableToolkit[] {
  const rule: ClosureRule = { includes: () => true, choose: ofOneRelease };
  const isShared = (name: string): boolean => !/-\d+-\d+(-config-common)?$|^nsight-\w+-\d/.test(name);
  return named(index, /^cuda-toolkit-\d+-\d+$/).map((root) => ({
    version: upstreamVersion(root.version),
    packages: () => apt.closure(index, [root], rule).map((it) => pinOf(it, isShared(it.name))),
    demoSuite: demoSuiteOf(index, root),
  }));
}

export function distributionToolkits(index: PackageIndex): AvailableToolkit[] {
  return named(index, /^nvidia-cuda-toolkit$/).map((root) => ({
    // Debian writes nvcc's version, a tilde, then the release: 11.8.89~11.8.0-5.
    version: /^[\d.]+~(\d+\.\d+\.\d+)/.exec(root.version)?.[1] ?? upstreamVersion(root.version),
    packages: () => fromSameSource(index, root),
  }));
}

/** The versions of g++ that can be installed beside the default, newest first. */
export function distributionCompilers(packageNames: Iterable<string>): string[] {
  const versions = [...packageNames].flatMap((name) => /^g\+\+-(\d+(?:\.\d+)?)$/.exec(name)?.[1] ?? []);
  return versions.sort((a, b) => compareVersions(b, a));
}
