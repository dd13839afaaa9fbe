import { compareVersions, majorOf, matchesVersion, seriesOf } from "../../catalog/version";
import type { Pin } from "../../model/pins";
import { NodeRefusal } from "../../model/refusal";
import type { NodeContext } from "../../plan/resolve/node-context";
import { type OfferedNccl, repositoryNccl } from "../cuda/apt";

/** NCCL holds its own CUDA runtime. Before CUDA 11, a newer one needs a newer driver than the toolkit does. */
function serves(build: OfferedNccl, series: string): boolean {
  if (majorOf(build.cuda) !== majorOf(series)) return false;
  return majorOf(series) >= 11 || compareVersions(build.cuda, series) <= 0;
}

/** The build for the nearest CUDA that is not newer, else for the nearest newer one; then the newest NCCL. */
export function chooseNccl(offered: OfferedNccl[], wish: string, series: string): OfferedNccl {
  const fitting = offered
    .filter((it) => serves(it, series))
    .sort((a, b) => compareVersions(b.version, a.version));
  const wished = fitting.filter((it) => matchesVersion(it.version, wish));
  const builtFor = wished.map((it) => it.cuda).sort(compareVersions);
  const nearest = builtFor.findLast((it) => compareVersions(it, series) <= 0) ?? builtFor[0];
  const chosen = wished.find((it) => it.cuda === nearest);
  if (chosen) return chosen;
  if (fitting.length === 0) {
    throw new NodeRefusal(
      "nccl",
      `The repository has no NCCL for CUDA ${series}.`,
      "Choose another `cuda:`, or set `nccl: none`. A local installer holds no NCCL.",
    );
  }
  const versions = [...new Set(fitting.map((it) => it.version))];
  throw new NodeRefusal(
    "nccl",
    `The repository has no NCCL ${wish} for CUDA ${series}.`,
    `Set \`nccl: auto\`, or one of: ${versions.join(", ")}.`,
  );
}

export async function pinNccl(context: NodeContext, cudaVersion: string): Promise<Pin<"nccl"> | undefined> {
  const { book, target, settings } = context;
  if (settings.nccl === undefined) return undefined;
  const series = seriesOf(cudaVersion);
  const name = `${settings.nccl} for CUDA ${series}`;
  const [locked] = book.platformPins(target, "nccl", name);
  if (locked) return book.use(target, "nccl", name, locked);
  const chosen = chooseNccl(repositoryNccl(await context.index("repository")), settings.nccl, series);
  return book.use(target, "nccl", name, { version: chosen.version, packages: chosen.packages() });
}
