import { nodeNameFor } from "../input/names";
import { didYouMean, explain, quoted, refuse } from "../input/problems";
import type { FleetNode } from "./fleet";
import { expandRanges } from "./ranges";

function namesOf({ name, group, groups = [] }: FleetNode): string[] {
  return [name, ...(group ? [group] : []), ...groups];
}

/** Only `*` and `?` are wildcards. A name is not a path, so they match a leading `.` too. */
function globPattern(glob: string): RegExp {
  const [first, ...others] = glob
    .split(/\*+/)
    .map((it) => it.replace(/[$()+.[\\\]^{|}]/g, "\\$&").replaceAll("?", "."));
  const last = others.pop();
  // A lookahead is never tried again, so many stars cannot make the match slow.
  const middle = others.map((it, index) => `(?=(?<p${index}>.*?${it}))\\k<p${index}>`).join("");
  return new RegExp(`^${first}${middle}${last === undefined ? "" : `.*${last}`}$`, "u");
}

/** Whether a node is within `--limit`: a comma list of names, globs, ranges and groups. `advice` is for a term that matches none. */
export function limitMatcher(
  pattern: string | undefined,
  nodes: FleetNode[],
  advice?: string,
): (name: string) => boolean {
  if (pattern === undefined) return () => true;
  const included = new Set<string>();
  const problems: string[] = [];
  // An empty limit, as from an unset shell variable, must match nothing rather than everything.
  const terms = pattern.match(/(?:\[[^[\]]*\]|[^,\s])+/g) ?? [""];
  for (const term of terms) {
    const names = expandRanges(term);
    const exact = new Set(names.map((it) => (/[*?]/.test(it) ? it : nodeNameFor(it))));
    const globs = names.filter((name) => /[*?]/.test(name)).map(globPattern);
    const matches = (name: string): boolean => exact.has(name) || globs.some((it) => it.test(name));
    const found = nodes.filter((node) => namesOf(node).some(matches));
    for (const node of found) included.add(node.name);
    if (found.length === 0) {
      const known = nodes.flatMap(namesOf);
      const fix =
        advice ?? `${didYouMean(term, known)}\`gpunode validate\` lists the nodes and their groups.`;
      problems.push(explain(`--limit: ${quoted(term)} matches no node or group.`, fix));
    }
  }
  if (problems.length > 0) throw refuse(problems);
  return (name) => included.has(name);
}
