import type { GpuModel } from "../../catalog/requirements";
import { compareVersions, majorOf, matchesVersion } from "../../catalog/version";
import { NodeRefusal } from "../../model/refusal";
import type { LibraryBuild } from "../available";

/** What a release of a library has to work with. */
export interface LibraryHost {
  gpus: GpuModel[];
  /** The version of the stack's cuDNN, if it has one. */
  cudnn?: string;
}

/** Why a release cannot be used on a node. */
export interface Misfit {
  /** It continues a sentence that starts with the library and its version: `needs cuDNN 8`. */
  reason: string;
  /** A sentence that says what would make this release fit, where a setting can. */
  fix?: string;
}

/** Such a library holds its own CUDA runtime. Before CUDA 11, a newer one needs a newer driver than the toolkit does. */
function serves(build: LibraryBuild, series: string): boolean {
  if (majorOf(build.cuda) !== majorOf(series)) return false;
  return majorOf(series) >= 11 || compareVersions(build.cuda, series) <= 0;
}

function otherChoices(name: string, builds: LibraryBuild[]): string {
  return `Set \`${name}: auto\`, or one of: ${[...new Set(builds.map((it) => it.version))].join(", ")}.`;
}

/**
 * Of the releases that fit the node: the build for the nearest CUDA that is not newer, else for the nearest newer one;
 * then the newest release.
 */
export function chooseBuild(
  { name, title }: { name: string; title: string },
  builds: LibraryBuild[],
  requested: string,
  series: string,
  misfitOf: (version: string) => Misfit | undefined = () => undefined,
): LibraryBuild {
  const available = builds
    .filter((it) => serves(it, series))
    .sort((a, b) => compareVersions(b.version, a.version));
  const fitting = available.filter((it) => !misfitOf(it.version));
  const matching = fitting.filter((it) => matchesVersion(it.version, requested));
  const builtFor = matching.map((it) => it.cuda).sort(compareVersions);
  const nearest = builtFor.findLast((it) => compareVersions(it, series) <= 0) ?? builtFor[0];
  const chosen = matching.find((it) => it.cuda === nearest);
  if (chosen) return chosen;
  if (available.length === 0) {
    throw new NodeRefusal(
      name,
      `The repository has no ${title} for CUDA ${series}.`,
      `Choose another \`cuda:\`, or set \`${name}: none\`. A local installer holds no ${title}.`,
    );
  }
  const otherwise =
    fitting.length > 0
      ? otherChoices(name, fitting)
      : `No ${title} that the repository has for CUDA ${series} fits this node. Choose another \`cuda:\`, or set \`${name}: none\`.`;
  const passedOver = available.filter((it) => matchesVersion(it.version, requested));
  // Name a release that another setting would allow, rather than a newer one that can never be used.
  const named = passedOver.find((it) => misfitOf(it.version)?.fix) ?? passedOver[0];
  const misfit = named && misfitOf(named.version);
  if (!misfit)
    throw new NodeRefusal(name, `The repository has no ${title} ${requested} for CUDA ${series}.`, otherwise);
  throw new NodeRefusal(
    name,
    `${title} ${named.version} ${misfit.reason}.`,
    `${misfit.fix ?? ""}\n${otherwise}`,
  );
}
