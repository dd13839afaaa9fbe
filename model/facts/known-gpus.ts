// The GPUs that verification has seen on a node, and what it found wrong with them. The record is the node's, not a
// generation's, so it outlives every change of stack.
import { shellWord } from "../../system/shell-word";
import type { Facts, Gpu } from "./facts";

/** The note that holds the record: one GPU to a line, in JSON. */
export const knownGpusNote = "gpus";

export interface KnownGpu extends Pick<Gpu, "busId" | "pciId" | "name"> {
  /** Why it failed verification, where it has not passed since. */
  failure?: string;
  /** The administrator has accepted the failure with --accept-gpu. */
  isAccepted?: true;
}

function parseLine(line: string): KnownGpu[] {
  try {
    const { busId, pciId, name, failure, isAccepted } = JSON.parse(line) as Record<string, unknown>;
    if (typeof busId !== "string" || typeof name !== "string") return [];
    const gpu = { busId, name, pciId: typeof pciId === "string" ? pciId : undefined };
    return [
      typeof failure === "string" ? { ...gpu, failure, isAccepted: isAccepted === true || undefined } : gpu,
    ];
  } catch {
    return [];
  }
}

/** It is never empty, since the probe cannot tell an empty note from none. */
export function knownGpusText(gpus: KnownGpu[]): string {
  return `${gpus.map((it) => JSON.stringify(it)).join("\n")}\n`;
}

/** A node with no record yet uses the addresses from its current generation's last verification. */
export function recordedGpus({ notes, generations, current = "" }: Facts): KnownGpu[] {
  const note = notes[knownGpusNote];
  if (note !== undefined) return note.split("\n").flatMap(parseLine);
  return (generations[current]?.verification?.busIds ?? []).map((busId) => ({ busId, name: "NVIDIA GPU" }));
}

const isSameModel = (a: KnownGpu, b: KnownGpu): boolean => (a.pciId ?? b.pciId) === (b.pciId ?? a.pciId);

/**
 * The present GPUs, each with its record, and the missing ones. A firmware update can change addresses, so a new GPU of
 * the same model as a missing one counts as that GPU. Another model at the same address is a replacement.
 */
export function knownGpus(facts: Facts): { present: KnownGpu[]; missing: KnownGpu[] } {
  const recorded = recordedGpus(facts);
  const missing = recorded.filter(({ busId }) => !facts.gpus.some((it) => it.busId === busId));
  const recordFor = (gpu: KnownGpu): KnownGpu | undefined => {
    const here = recorded.find((it) => it.busId === gpu.busId);
    if (here) return isSameModel(here, gpu) ? here : undefined;
    const moved = missing.findIndex((it) => isSameModel(it, gpu));
    return moved < 0 ? undefined : missing.splice(moved, 1)[0];
  };
  const present = facts.gpus.map((gpu) => ({
    ...recordFor(gpu),
    busId: gpu.busId,
    pciId: gpu.pciId,
    name: gpu.name,
  }));
  return { present, missing };
}

export function failedGpus(facts: Facts): KnownGpu[] {
  return knownGpus(facts).present.filter((it) => it.failure !== undefined && !it.isAccepted);
}

/** A GPU whose failure was accepted may be removed, so it does not count. */
export function missingGpus(facts: Facts): KnownGpu[] {
  return knownGpus(facts).missing.filter((it) => !it.isAccepted);
}

export function acceptedGpus(facts: Facts): KnownGpu[] {
  return knownGpus(facts).present.filter((it) => it.isAccepted);
}

export function howToAccept({ busId }: Pick<Gpu, "busId">, node = "NODE"): string {
  return `\`gpunode verify --limit ${shellWord(node)} --accept-gpu ${busId}\``;
}

export function describeMissing(gpu: KnownGpu): string {
  return `GPU ${gpu.busId} (${gpu.name}) has vanished since it was last verified. If it was taken out on purpose, run ${howToAccept(gpu)}.`;
}

export function describeFailed(gpu: KnownGpu): string {
  return `GPU ${gpu.busId} (${gpu.name}) failed verification and has not passed since: ${gpu.failure}`;
}
