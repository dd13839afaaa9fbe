import { cleanInRecap } from "../../../bench/ansible";
import { type ContenderName, requireEvery } from "../../../bench/contender";
import { tables } from "../../../bench/tables";
import { type Results, summary, verdicts } from "../../../bench/targets";

const runs = (contender: ContenderName, nodes: number, ...times: number[]) =>
  times.map((seconds) => ({ contender, nodes, seconds, cpuSeconds: seconds / 2, megabytes: 100 * seconds }));

const results: Results = {
  sizes: [1, 25],
  only: ["floor", "audit", "playbook"],
  runs: [
    ...runs("audit", 1, 0.5),
    ...runs("audit", 25, 4, 1, 2),
    ...runs("floor", 25, 0.5, 1.5),
    ...runs("playbook", 25, 29),
  ],
  failures: [],
};

test("a figure is the median time and the highest memory", () => {
  expect(summary(results, "audit", 25)).toEqual({ seconds: 2, cpuSeconds: 1, megabytes: 400, runs: 3 });
});

test("each target of the chosen contenders is judged, on the right side of its bound", () => {
  expect(verdicts(results).map(({ title, value, met }) => [title, value, met])).toEqual([
    ["audit: times faster than the playbook", 14.5, false],
    ["audit: times the floor", 2, true],
    ["audit: memory in MB", 400, false],
    ["audit: growth of time from 1 to 25 nodes", 4, true],
    ["audit: growth of memory from 1 to 25 nodes", 8, true],
  ]);
  expect(tables(results)).toMatch(/than the playbook +\| 14\.5 +\| at least 18 +\| \*\*missed\*\*/);
});

test("one failed run voids a contender's other runs, and misses its targets", () => {
  const failed: Results = { ...results, failures: [{ contender: "audit", nodes: 25, message: "" }] };
  expect(verdicts(failed).map(({ value, met }) => [value, met])).toEqual(Array(5).fill([undefined, false]));
});

test("a run that was stopped gives a lower bound, and is shown as one", () => {
  const stopped = runs("enforce", 25, 300).map((it) => ({ ...it, stopped: true as const }));
  const text = tables({ ...results, only: ["up", "enforce"], runs: [...runs("up", 25, 20), ...stopped] });
  expect(text).toMatch(/over 300 \(stopped\)[^]*over 15\.0 \(stopped\) +\| at least 10 +\| met/);
});

test("a playbook counts only for the nodes on which every task ran and changed nothing", () => {
  const recap = [
    "node1   : ok=4    changed=0    unreachable=0    failed=0    skipped=0    rescued=0    ignored=0",
    "node2   : ok=4    changed=1    unreachable=0    failed=0    skipped=0    rescued=0    ignored=0",
    "node3   : ok=2    changed=0    unreachable=1    failed=0    skipped=0    rescued=0    ignored=0",
  ].join("\n");
  expect(() => requireEvery(["node1", "node2", "node3", "node4"], cleanInRecap(recap, 4), "clean")).toThrow(
    "These nodes were not clean: node2, node3, node4.",
  );
});
