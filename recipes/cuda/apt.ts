// The toolkits, cuDNN and NCCL builds and OpenBLAS that a package index offers, and the packages that make up each.
import { compareVersions, seriesOf, upstreamVersion } from "../../catalog/version";
import type { PinnedPackage } from "../../model/pins";
import { closure, type ClosureRule, ofOneRelease, pinOf } from "../../platform/apt/closure";
import type { IndexedPackage, PackageIndex } from "../../platform/apt/package-index";

export interface Offered {
  version: string;
  /** Worked out only for the one that is chosen. */
  packages(): PinnedPackage[];
}

/** Every version of every package whose name matches, newest first for each name. */
export function named(index: PackageIndex, pattern: RegExp): IndexedPackage[] {
  return [...index].flatMap(([name, versions]) => (pattern.test(name) ? versions : []));
}

/** A distribution builds a whole toolkit or library from one source package. */
function fromSameSource(index: PackageIndex, root: IndexedPackage): PinnedPackage[] {
  const rule: ClosureRule = { includes: (it) => it.source === root.source, choose: ofOneRelease };
  return closure(index, [root], rule).map((it) => pinOf(it));
}

export interface OfferedToolkit extends Offered {
  demoSuite?: PinnedPackage;
}

/** The toolkit does not depend on it, but the same release's `cuda-X-Y` does, and so names its version. */
function demoSuiteOf(index: PackageIndex, toolkit: IndexedPackage): PinnedPackage | undefined {
  const name = toolkit.name.replace("toolkit", "demo-suite");
  const whole = index.get(toolkit.name.replace("toolkit-", ""))?.find((it) => it.version === toolkit.version);
  const rule: ClosureRule = { includes: (it) => it.name === name, choose: ofOneRelease };
  const suite = closure(index, whole ? [whole] : [], rule).find(rule.includes) ?? index.get(name)?.[0];
  return suite && pinOf(suite);
}

/** `cuda-toolkit-X-Y` has everything but a driver. `cuda` and `cuda-X-Y` would pull one in. */
export function repositoryToolkits(index: PackageIndex): OfferedToolkit[] {
  const rule: ClosureRule = { includes: () => true, choose: ofOneRelease };
  const isShared = (name: string): boolean => !/-\d+-\d+(-config-common)?$|^nsight-\w+-\d/.test(name);
  return named(index, /^cuda-toolkit-\d+-\d+$/).map((root) => ({
    version: upstreamVersion(root.version),
    packages: () => closure(index, [root], rule).map((it) => pinOf(it, isShared(it.name))),
    demoSuite: demoSuiteOf(index, root),
  }));
}

export function distributionToolkits(index: PackageIndex): OfferedToolkit[] {
  return named(index, /^nvidia-cuda-toolkit$/).map((root) => ({
    // Debian writes nvcc's version, a tilde, then the release: 11.8.89~11.8.0-5.
    version: /^[\d.]+~(\d+\.\d+\.\d+)/.exec(root.version)?.[1] ?? upstreamVersion(root.version),
    packages: () => fromSameSource(index, root),
  }));
}

export function repositoryCudnn(index: PackageIndex): (Offered & { cuda: string })[] {
  return named(index, /^libcudnn\d+-dev(-cuda-\d+)?$/).flatMap((root) => {
    const version = upstreamVersion(root.version);
    const builtFor = /-cuda-(\d+)$/.exec(root.name)?.[1] ?? /\+cuda(\d+\.\d+)/.exec(root.version)?.[1];
    if (builtFor === undefined) return [];
    // From cuDNN 8.1 and CUDA 11 on, one build serves a whole CUDA major.
    const servesMajor = compareVersions(version, "8.1") >= 0 && compareVersions(builtFor, "11") >= 0;
    const rule: ClosureRule = { includes: (it) => it.name.startsWith("libcudnn"), choose: ofOneRelease };
    return {
      version,
      cuda: servesMajor ? builtFor.replace(/\..*/, "") : seriesOf(builtFor),
      packages: () => closure(index, [root], rule).map((it) => pinOf(it)),
    };
  });
}

export interface OfferedNccl extends Offered {
  /** The series that it was built with. */
  cuda: string;
}

/** Every build has the same two names. Its version says which CUDA it is for: 2.28.3-1+cuda13.0. */
export function repositoryNccl(index: PackageIndex): OfferedNccl[] {
  return named(index, /^libnccl-dev$/).flatMap((headers) => {
    const cuda = /\+cuda(\d+\.\d+)/.exec(headers.version)?.[1];
    const runtime = index.get("libnccl2")?.find((it) => it.version === headers.version);
    if (cuda === undefined || !runtime) return [];
    return {
      version: upstreamVersion(headers.version),
      cuda,
      packages: () => [pinOf(headers), pinOf(runtime)],
    };
  });
}

export function distributionOpenblas(index: PackageIndex): Offered[] {
  return named(index, /^libopenblas-dev$/).map((root) => ({
    version: upstreamVersion(root.version),
    packages: () => fromSameSource(index, root),
  }));
}

/** The versions of g++ that can be installed beside the default, newest first. */
export function distributionCompilers(packageNames: Iterable<string>): string[] {
  const versions = [...packageNames].flatMap((name) => /^g\+\+-(\d+(?:\.\d+)?)$/.exec(name)?.[1] ?? []);
  return versions.sort((a, b) => compareVersions(b, a));
}
