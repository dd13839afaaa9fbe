// What the catalog says about the versions and GPUs in a tool's output.
import { describeCard, isKnownCapability } from "../../catalog/architectures";
import { cudnnObstacle } from "../../catalog/cudnn";
import { driverObstacle, installedDrivers, neededDriver, support } from "../../catalog/drivers";
import { compilesFor, gencode, nativeTarget } from "../../catalog/gencode";
import { cardByPciId, findCard } from "../../catalog/gpus";
import { type GpuModel, Refusal } from "../../catalog/requirements";
import { minorCompatibilityDriver, type Toolkit, toolkitOf, toolkitReleases } from "../../catalog/toolkits";
import { compareVersions, majorOf, matchesVersion, seriesOf } from "../../catalog/version";
import type { PastedGpu } from "./merge-gpus";
import type { Paste } from "./read-output";

export interface Consequences {
  /** Parts that cannot work together. */
  problems: string[];
  remarks: string[];
  /** For the pasted toolkit, or else for the newest that compiles for every card. */
  gencode?: { cuda: string; flags: string[] };
}

/** The card as the text gives it, or else as the catalog knows its id or its whole name. */
export function cardOf({ name, computeCapability, pciId }: PastedGpu): GpuModel | undefined {
  if (computeCapability) return { name: name ?? "card", computeCapability };
  const byId = pciId ? cardByPciId(pciId) : undefined;
  if (byId || !name) return byId;
  try {
    return { name, computeCapability: findCard(name).computeCapability };
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** For a series that it lacks, the catalog returns the nearest one, which is not reliable enough for a verdict. */
function knownToolkit(version: string): Toolkit | undefined {
  const toolkit = toolkitOf(seriesOf(version));
  return toolkit.rules.series === toolkit.series || toolkit.newerThanCatalog ? toolkit : undefined;
}

function driverSupport(
  { driver, driverCuda }: Paste,
  toolkit: Toolkit,
): ReturnType<typeof support> | undefined {
  if (driverCuda) {
    if (compareVersions(driverCuda, toolkit.series) >= 0) return "full";
    return majorOf(driverCuda) === majorOf(toolkit.series) && majorOf(driverCuda) >= 11 ? "minor" : "none";
  }
  if (!driver || (toolkit.newerThanCatalog && !minorCompatibilityDriver(toolkit))) return undefined;
  return support({ version: driver, modules: "proprietary", installed: true }, toolkit);
}

function judgeDriver(paste: Paste, cards: GpuModel[], { problems, remarks }: Consequences): void {
  const { driver, driverCuda, nvml, cuda } = paste;
  if (driver && nvml && !matchesVersion(driver, nvml)) {
    problems.push(
      `The driver is ${driver} but its library is ${nvml}. After an upgrade, a reboot loads the new one.`,
    );
  }
  // If a tool saw the GPU working, the catalog is not consulted.
  if (driver && paste.ok !== true) {
    const obstacles = installedDrivers({ cards, installedDriver: driver }).map((it) =>
      driverObstacle(it, cards),
    );
    if (obstacles[0] && obstacles.every(Boolean)) problems.push(obstacles[0]);
  }
  const toolkit = cuda ? knownToolkit(cuda) : undefined;
  const fit = toolkit && driverSupport(paste, toolkit);
  const newer = `CUDA ${toolkit?.series} is newer than the driver (${driverCuda ? `CUDA ${driverCuda}` : driver})`;
  if (toolkit && fit === "none") {
    problems.push(
      `${newer}: its programs will not start. Install ${neededDriver(toolkit)}, or an older toolkit.`,
    );
  } else if (fit === "minor") {
    remarks.push(`${newer}: native code runs, but its PTX does not.`);
  } else if (driverCuda && !cuda && !paste.runtimeCuda) {
    remarks.push(
      `CUDA ${driverCuda} is the newest that the driver supports. \`nvcc --version\` shows what is installed.`,
    );
  }
}

function judgeToolkit(paste: Paste, cards: GpuModel[], consequences: Consequences): void {
  const version = paste.cuda ?? paste.runtimeCuda;
  const toolkit = version
    ? knownToolkit(version)
    : toolkitReleases
        .toSorted(compareVersions)
        .map(toolkitOf)
        .findLast((it) => compilesFor(it, cards) && (driverSupport(paste, it) ?? "full") === "full");
  if (!toolkit || cards.length === 0) return;
  for (const card of cards.filter((it) => nativeTarget(toolkit, it) === undefined)) {
    // Code for an older card still reaches a newer one as PTX, and a runtime says nothing of the nvcc at hand.
    const isDropped = Number(card.computeCapability) * 10 < Math.min(...toolkit.rules.targets);
    (isDropped && paste.cuda ? consequences.problems : consequences.remarks).push(
      `CUDA ${toolkit.series} has no native code for the ${describeCard(card)}. \`gpunode resolve --gpu ${card.computeCapability}\` shows what fits.`,
    );
  }
  if (compilesFor(toolkit, cards))
    consequences.gencode = { cuda: toolkit.series, flags: gencode(toolkit, cards) };
}

/** `cards` has `cardOf` of each GPU. */
export function consequencesOf(paste: Paste, found: (GpuModel | undefined)[]): Consequences {
  const known = found.flatMap((card) => (card && isKnownCapability(card.computeCapability) ? [card] : []));
  const cards = [...new Map(known.map((card) => [card.computeCapability, card])).values()];
  const consequences: Consequences = { problems: [], remarks: [] };
  judgeDriver(paste, cards, consequences);
  judgeToolkit(paste, cards, consequences);
  // Flags that leave out a card would look complete.
  if (known.length < found.length) delete consequences.gencode;
  const cudnn = paste.cudnn?.includes(".") && cudnnObstacle({ version: paste.cudnn, cuda: "" }, cards);
  if (cudnn) consequences.problems.push(cudnn);
  if (paste.gpus?.some((gpu) => gpu.kernelDriver === "nouveau")) {
    consequences.problems.push("nouveau holds a card, so CUDA cannot use it. Blacklist nouveau, and reboot.");
  }
  return consequences;
}
