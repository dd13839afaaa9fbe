// What the probe reads of a node's generations.
import type { GenerationFacts, GenerationsFacts } from "../../../model/facts/generations";
import { firstWord, recordOf, type TaggedLines } from "../../../system/tagged-lines";
import { readGenerationLibraries } from "../../library/probe";

function parseManifest(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "");
  } catch {
    return undefined;
  }
}

function readEach(lines: TaggedLines): Record<string, GenerationFacts> {
  const verifications = lines.byFirstWord("proof");
  const parts = lines.byFirstWord("part");
  const manifests = lines.byFirstWord("manifest");
  const touches = lines.byFirstWord("touched");
  const users = lines.byFirstWord("used");
  const states = new Map(lines.all("generation").map(firstWord));
  const entries = [...states].map(([id, state]): [string, GenerationFacts] => {
    const [status, subject, busIds] = verifications.words(id)[0] ?? [];
    const usedBy = users.all(id).map(Number);
    return [
      id,
      {
        isFinalised: state === "sealed",
        parts: recordOf(parts.words(id).map(([name = "", it]) => [name, it === "whole" ? it : "damaged"])),
        verification:
          status && subject ? { status, subject, busIds: busIds ? busIds.split(",") : undefined } : undefined,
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
