// What the probe reads of a node's generations.
import { type GenerationLibraries, readGenerationLibraries } from "./generation-libraries";
import { firstWord, recordOf, type TaggedLines } from "./tagged-lines";

export interface GenerationFacts {
  /** Each recipe that finished in it, and whether its files are still as it left them. */
  parts: Record<string, "whole" | "damaged">;
  /** Whether it has a manifest, which is written last. */
  sealed: boolean;
  /** The last verification that was recorded, and the driver and cards that it saw. */
  proof?: { status: string; subject: string; busIds?: string[] };
  /** Its manifest, parsed but not checked. */
  manifest?: unknown;
  /** When it was last built or proved, in seconds by the node's clock. */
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

function parseManifest(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

function readEach(lines: TaggedLines): Record<string, GenerationFacts> {
  const proofs = lines.byFirstWord("proof");
  const parts = lines.byFirstWord("part");
  const manifests = lines.byFirstWord("manifest");
  const touches = lines.byFirstWord("touched");
  const users = lines.byFirstWord("used");
  const states = new Map(lines.all("generation").map(firstWord));
  const entries = [...states].map(([id, state]): [string, GenerationFacts] => {
    const [status, subject, cards] = proofs.words(id)[0] ?? [];
    const usedBy = users.all(id).map(Number);
    return [
      id,
      {
        sealed: state === "sealed",
        parts: recordOf(parts.words(id).map(([name = "", it]) => [name, it === "whole" ? it : "damaged"])),
        proof:
          status && subject ? { status, subject, busIds: cards ? cards.split(",") : undefined } : undefined,
        manifest: parseManifest(manifests.first(id)),
        touched: touches
          .all(id)
          .map(Number)
          .sort((a, b) => b - a)[0],
        usedBy: usedBy.length > 0 ? usedBy : undefined,
        libraries: readGenerationLibraries(lines, id),
      },
    ];
  });
  return recordOf(entries);
}

export function readGenerations(lines: TaggedLines): GenerationsFacts {
  const [now, lastSwitch] = lines.words("times")[0]?.map(Number) ?? [];
  return {
    generations: readEach(lines),
    damagedFiles: lines.all("damaged-file"),
    keptParts: lines.all("kept"),
    current: lines.first("current"),
    times: now && lastSwitch ? { now, lastSwitch } : undefined,
  };
}

/** The parts of a generation whose files are missing or changed. */
export function damagedParts({ generations }: GenerationsFacts, id: string | undefined): string[] {
  const parts = (id && generations[id]?.parts) || {};
  return Object.keys(parts).filter((it) => parts[it] === "damaged");
}
