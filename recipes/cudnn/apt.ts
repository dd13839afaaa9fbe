import { compareVersions, seriesOf, upstreamVersion } from "../../catalog/version";
import { type Available, named, type PackageIndex, pinOf } from "../../model/package-index";
import { apt } from "../../platform/apt";
import { type ClosureRule, ofOneRelease } from "../../platform/closure";

export function repositoryCudnn(index: PackageIndex): (Available & { cuda: string })[] {
  return named(index, /^libcudnn\d+-dev(-cuda-\d+)?$/).flatMap((root) => {
    const version = upstreamVersion(root.version);
    const builtFor = /-cuda-(\d+)$/.exec(root.name)?.[1] ?? /\+cuda(\d+\.\d+)/.exec(root.version)?.[1];
    if (builtFor === undefined) return [];
    // From cuDNN 8.1 and CUDA 11 on, one build supports a whole CUDA major.
    const servesMajor = compareVersions(version, "8.1") >= 0 && compareVersions(builtFor, "11") >= 0;
    const rule: ClosureRule = { includes: (it) => it.name.startsWith("libcudnn"), choose: ofOneRelease };
    return {
      version,
      cuda: servesMajor ? builtFor.replace(/\..*/, "") : seriesOf(builtFor),
      packages: () => apt.closure(index, [root], rule).map((it) => pinOf(it)),
    };
  });
}
