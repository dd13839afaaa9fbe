/** The library versions in a generation's toolkit folder, read from the files. */
export interface GenerationLibraries {
  cudnnHeader?: string;
  /** By recipe: the versions in the names of its library's files. */
  versions: Record<string, string[]>;
}

export interface GenerationFacts {
  /** Each recipe that finished in it, and whether its files are still as it left them. */
  parts: Record<string, "whole" | "damaged">;
  /** Whether it has a manifest, which is written last. */
  isFinalised: boolean;
  /** The last verification that was recorded, and the driver and GPUs that it saw. */
  verification?: { status: string; subject: string; busIds?: string[] };
  /** Its manifest, parsed but not checked. */
  manifest?: unknown;
  /** When it was last built or verified, in seconds by the node's clock. */
  touched?: number;
  /** The processes that kept the last pruning from removing it, and still run. */
  usedBy?: number[];
  libraries?: GenerationLibraries;
}

export interface GenerationsFacts {
  generations: Record<string, GenerationFacts>;
  /** The first few files of each damaged part that are missing, of another size, or closed to users. */
  damagedFiles?: string[];
  /** The keys of the downloads and builds that are kept whole on the node, for any generation to use. */
  keptParts: string[];
  /** The id of the current generation. */
  current?: string;
  /** In seconds by the node's clock. */
  times?: { now: number; lastSwitch: number };
}

export function damagedParts({ generations }: GenerationsFacts, id: string | undefined): string[] {
  const parts = (id && generations[id]?.parts) || {};
  return Object.keys(parts).filter((it) => parts[it] === "damaged");
}
