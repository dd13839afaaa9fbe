import { compareVersions, majorOf, matchesVersion } from "../../catalog/version";
import { NodeRefusal } from "../../model/refusal";
import type { LibraryBuild } from "../available";

/** Such a library holds its own CUDA runtime. Before CUDA 11, a newer one needs a newer driver than the toolkit does. */
function serves(build: LibraryBuild, series: string): boolean {
  if (majorOf(build.cuda) !== majorOf(series)) return false;
  return majorOf(series) >= 11 || compareVersions(build.cuda, series) <= 0;
}

/** The build for the nearest CUDA that is not newer, else for the nearest newer one; then the newest release. */
export function chooseBuild(
  { name, title }: { name: string; title: string },
  available: LibraryBuild[],
  requested: string,
  series: string,
): LibraryBuild {
  const fitting = available
    .filter((it) => serves(it, series))
    .sort((a, b) => compareVersions(b.version, a.version));
  const matching = fitting.filter((it) => matchesVersion(it.version, requested));
  const builtFor = matching.map((it) => it.cuda).sort(compareVersions);
  const nearest = builtFor.findLast((it) => compareVersions(it, series) <= 0) ?? builtFor[0];
  const chosen = matching.find((it) => it.cuda === nearest);
  if (chosen) return chosen;
  if (fitting.length === 0) {
    throw new NodeRefusal(
      name,
      `The repository has no ${title} for CUDA ${series}.`,
      `Choose another \`cuda:\`, or set \`${name}: none\`. A local installer holds no ${title}.`,
    );
  }
  const versions = [...new Set(fitting.map((it) => it.version))];
  throw new NodeRefusal(
    name,
    `The repository has no ${title} ${requested} for CUDA ${series}.`,
    `Set \`${name}: auto\`, or one of: ${versions.join(", ")}.`,
  );
}
