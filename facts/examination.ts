// Turns the output of examine.sh into what an audit knows of a node.
import type { Facts } from "./facts";
import { type Health, readHealth } from "./health";
import { parseProbe } from "./probe";
import { readSoftware, type Software } from "./software";
import { TaggedLines } from "./tagged-lines";

export interface Examination {
  facts: Facts;
  software: Software;
  health: Health;
}

/** Undefined when the output is not a whole run of the script. */
export function parseExamination(output: string | TaggedLines): Examination | undefined {
  const lines = TaggedLines.of(output);
  const facts = parseProbe(lines);
  if (!facts || lines.first("examined") !== "yes") return undefined;
  return { facts, software: readSoftware(lines), health: readHealth(lines) };
}
