// Merges the GPUs of several outputs in one text, since each tool describes them differently.
import { formatPciLocation, samePciLocation } from "../../recipes/verify/read-device-query";
import { defined } from "../../system/defined";
import type { Kind, Reading, SeenGpu } from "./reading";

export interface Disagreement {
  /** A key of the result, or a GPU's: `gpus[0].name`. */
  key: string;
  /** The first is the one that is reported. */
  values: { value: string; kind: Kind }[];
}

interface Sighting {
  gpu: SeenGpu;
  kind: Kind;
  /** The name without its maker, case and punctuation. */
  letters: string;
  /** Such as `1080ti` or `a100`: what lspci's name and the driver's have in common. */
  model?: string;
}

export const MAX_GPUS = 128;
/** The most trusted tool first. Only nvidia-smi gives all of a GPU's memory, and lspci's names are not NVIDIA's. */
const TRUST: Kind[] = ["nvidia-smi", "devicequery", "kaldi", "bandwidthtest", "lspci"];

function sightingOf(gpu: SeenGpu, kind: Kind): Sighting {
  const name = (gpu.name ?? gpu.partialName ?? "").toLowerCase();
  const model = /(?:\b[a-z]{1,2})?\d{1,4}[a-z]?(?: ?ti)?(?: ?super)?\b/.exec(name)?.[0].replaceAll(" ", "");
  return { gpu, kind, letters: name.replace(/nvidia|geforce|tesla|[^a-z\d]/g, ""), model };
}

function namesFit(a: Sighting, b: Sighting): boolean {
  if (a.letters === b.letters) return true;
  if (!a.gpu.name && b.letters.startsWith(a.letters)) return true;
  if (!b.gpu.name && a.letters.startsWith(b.letters)) return true;
  // A MIG device is named for its GPU and its profile.
  if (a.letters.startsWith(`${b.letters}mig`) || b.letters.startsWith(`${a.letters}mig`)) return true;
  return (a.kind === "lspci") !== (b.kind === "lspci") && a.model === b.model && a.model !== undefined;
}

function areApart({ gpu: a }: Sighting, { gpu: b }: Sighting): boolean {
  if (a.uuid && b.uuid) return a.uuid !== b.uuid;
  return Boolean(a.location && b.location && !samePciLocation(a.location, b.location));
}

/** The ways to tell that a GPU is one already seen, surest first. */
const MATCHES: ((a: Sighting, b: Sighting) => boolean)[] = [
  (a, b) => a.gpu.uuid !== undefined && a.gpu.uuid === b.gpu.uuid,
  (a, b) => samePciLocation(a.gpu.location, b.gpu.location),
  (a, b) => a.letters !== "" && a.letters === b.letters,
  namesFit,
];

function groupSightings(readings: Reading[]): Sighting[][] {
  const groups: Sighting[][] = [];
  for (const { kind, gpus } of readings) {
    // Within one output each entry is a GPU of its own.
    const free = new Set(groups);
    let left = gpus.slice(0, MAX_GPUS).map((gpu) => sightingOf(gpu, kind));
    for (const matches of MATCHES) {
      left = left.filter((seen) => {
        for (const gpu of free) {
          if (!gpu.some((it) => matches(it, seen)) || gpu.some((it) => areApart(it, seen))) continue;
          if (gpu.length < 12) gpu.push(seen);
          return !free.delete(gpu);
        }
        return true;
      });
    }
    groups.push(...left.slice(0, MAX_GPUS - groups.length).map((seen) => [seen]));
  }
  return groups;
}

function disagreementsOf(gpu: Sighting[], index: number): Disagreement[] {
  const differs = {
    name: (a: Sighting, b: Sighting) => !namesFit(a, b) && a.kind !== "lspci" && b.kind !== "lspci",
    computeCapability: (a: Sighting, b: Sighting) => a.gpu.computeCapability !== b.gpu.computeCapability,
    pciId: (a: Sighting, b: Sighting) => a.gpu.pciId !== b.gpu.pciId,
    // Each tool leaves out another share of the memory.
    memoryMiB: (a: Sighting, b: Sighting) => a.kind === b.kind && a.gpu.memoryMiB !== b.gpu.memoryMiB,
  };
  return (Object.keys(differs) as (keyof typeof differs)[]).flatMap((key) => {
    const [first, ...others] = gpu.filter((it) => it.gpu[key] !== undefined);
    const other = first && others.find((it) => differs[key](first, it));
    if (!first || !other) return [];
    const values = [first, other].map(({ gpu, kind }) => ({ value: String(gpu[key]), kind }));
    return [{ key: `gpus[${index}].${key}`, values }];
  });
}

export interface ListedGpu extends Omit<SeenGpu, "location"> {
  /** Such as `0000:3b:00.0`. */
  busId?: string;
}

export function mergeGpus(readings: Reading[]): { gpus: ListedGpu[]; disagreements: Disagreement[] } {
  const groups = groupSightings(readings).map((gpu) =>
    gpu.toReversed().sort((a, b) => TRUST.indexOf(a.kind) - TRUST.indexOf(b.kind)),
  );
  const gpus = groups.map((group) => {
    const { location, ...gpu } = group.reduceRight<SeenGpu>(
      (all, it) => ({ ...all, ...defined(it.gpu) }),
      {},
    );
    if (gpu.name) delete gpu.partialName;
    return location ? { ...gpu, busId: formatPciLocation(location) } : gpu;
  });
  return { gpus, disagreements: groups.flatMap(disagreementsOf) };
}
