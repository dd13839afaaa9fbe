import type { Facts } from "../../model/facts/facts";
import { parseProbe } from "../../node/probe/parse";
import { TaggedLines } from "../../system/tagged-lines";
import { type Health, readHealth } from "./health";
import { readSoftware, type Software } from "./software";

export interface AuditFacts {
  facts: Facts;
  software: Software;
  health: Health;
}

/** Undefined if the output is incomplete. */
export function parseAuditFacts(output: string | TaggedLines): AuditFacts | undefined {
  const lines = TaggedLines.of(output);
  const facts = parseProbe(lines);
  if (!facts || lines.first("examined") !== "yes") return undefined;
  return { facts, software: readSoftware(lines), health: readHealth(lines) };
}
