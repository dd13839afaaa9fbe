// The count of all the fleet's nodes by status, which ends a plan or a run.
import { foldedNames } from "../../audit/report/names";
import { counted } from "../../audit/report/text";

export interface Ending {
  name: string;
  status: string;
}

/** Nodes with these statuses need no attention, so they are counted and not named. */
const fine = ["verified", "changed", "removed", "unchanged", "differs", "up-to-date"];

/** The names of the nodes by status, for the JSON document's `summary`. */
export function tally(endings: Ending[]): Record<string, string[]> {
  const names = new Map<string, string[]>();
  for (const { name, status } of endings) names.set(status, [...(names.get(status) ?? []), name]);
  return Object.fromEntries(names);
}

/** Adds the fleet's other nodes, which are outside `--limit`. */
export function withSkipped(endings: Ending[], fleet: { name: string }[]): Ending[] {
  const ended = new Set(endings.map(({ name }) => name));
  const others = fleet.filter(({ name }) => !ended.has(name));
  return [...endings, ...others.map(({ name }) => ({ name, status: "skipped" }))];
}

/** Such as `5 nodes: 4 verified, 1 unreachable (gpu05).` */
export function tallyText(endings: Ending[]): string {
  const counts = Object.entries(tally(endings))
    .sort(([a], [b]) => Number(fine.includes(b)) - Number(fine.includes(a)))
    .map(([status, names]) => {
      const count = `${names.length} ${status === "differs" ? "to change" : status.replaceAll("-", " ")}`;
      return fine.includes(status) ? count : `${count} (${foldedNames(names)})`;
    });
  return `${counted(endings.length, "node")}: ${counts.join(", ")}.`;
}
