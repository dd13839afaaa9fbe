// Judges the runs.
import type { ContenderName } from "./contender";
import type { Cost } from "./measure";
import type { Run } from "./race";

export interface Failure {
  contender: ContenderName;
  nodes: number;
  message: string;
}

export interface Results {
  sizes: number[];
  only: ContenderName[];
  runs: Run[];
  failures: Failure[];
}

export interface Verdict {
  title: string;
  nodes: number;
  /** Absent where a contender failed, which is a miss. */
  value?: number;
  /** The contender that is to be slower was stopped, so the true value is higher. */
  stopped?: true;
  bound: { least: number } | { most: number };
  met: boolean;
}

/** On fewer nodes the time is mostly that of starting, and no target is set. */
const leastJudged = 25;

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** The median times and the highest memory. One failed run voids the others. */
export function summary(
  { runs, failures }: Results,
  contender: ContenderName,
  nodes: number,
): (Cost & { runs: number; stopped?: true }) | undefined {
  const isOf = (it: Run | Failure): boolean => it.contender === contender && it.nodes === nodes;
  const own = runs.filter(isOf);
  if (own.length === 0 || failures.some(isOf)) return undefined;
  return {
    seconds: median(own.map((it) => it.seconds)),
    cpuSeconds: median(own.map((it) => it.cpuSeconds)),
    megabytes: Math.max(...own.map((it) => it.megabytes)),
    runs: own.length,
    stopped: own.find((it) => it.stopped)?.stopped,
  };
}

type Figure = [contender: ContenderName, nodes: number, of: keyof Cost];

/** The verdict on each target whose contenders were chosen. */
export function verdicts(results: Results): Verdict[] {
  const judge = (title: string, bound: Verdict["bound"], figure: Figure, divisor?: Figure): Verdict[] => {
    if (![figure, divisor ?? figure].every(([name]) => results.only.includes(name))) return [];
    const read = ([name, nodes, of]: Figure): number => summary(results, name, nodes)?.[of] ?? NaN;
    const value = read(figure) / (divisor ? read(divisor) : 1);
    const met = "least" in bound ? value >= bound.least : value <= bound.most;
    const stopped = summary(results, figure[0], figure[1])?.stopped;
    return [{ title, stopped, nodes: figure[1], value: Number.isNaN(value) ? undefined : value, bound, met }];
  };
  const growth = (name: ContenderName, from: number, to: number): Verdict[] =>
    (["seconds", "megabytes"] as const).flatMap((of) => {
      const title = `${name}: growth of ${of === "seconds" ? "time" : "memory"} from ${from} to ${to} nodes`;
      return judge(title, { most: to / from }, [name, to, of], [name, from, of]);
    });
  return results.sizes.flatMap((nodes, i) => {
    if (nodes < leastJudged) return [];
    const time = (name: ContenderName): Figure => [name, nodes, "seconds"];
    const smaller = results.sizes[i - 1];
    return [
      ...judge("audit: times faster than the playbook", { least: 18 }, time("playbook"), time("audit")),
      ...judge("audit: times the floor", { most: 2.5 }, time("audit"), time("floor")),
      ...judge("audit, sockets warm: times the floor", { most: 1.5 }, time("warm"), time("floor")),
      ...judge("audit: memory in MB", { most: 300 }, ["audit", nodes, "megabytes"]),
      ...judge("up: times faster than the enforcing playbook", { least: 10 }, time("enforce"), time("up")),
      ...(["audit", "up", "upgrade"] as const).flatMap((name) =>
        smaller ? growth(name, smaller, nodes) : [],
      ),
    ];
  });
}
