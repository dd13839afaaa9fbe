import fc from "fast-check";
import { eventLine, type NodeEvent, parseEvents } from "../../../node/history/events";
import { driverChangeSince, generationHistory } from "../../../plan/rollback/generation-history";
import { lastChangedDrivers, type Position, undoLastChange } from "../../../plan/rollback/last-change";
import { restoredValues } from "../../../plan/rollback/restore-settings";
import { nodeWith } from "../pulumi/plans";

const [old, a, b, c] = ["cuda-12.2.2-0", "cuda-12.4.1-a", "cuda-12.8.1-b", "cuda-13.0.0-c"];
const day = (n: number) => new Date(Date.UTC(2025, 0, n)).toISOString();
const event = (from: string | undefined, generation: string, more: Partial<NodeEvent> = {}): NodeEvent => ({
  ...{ id: generation, at: day(1), operator: "me@here", phase: "switch", ending: "done" },
  ...{ from, generation, ...more },
});
const cutOff = { ending: undefined };

test.each<[string, NodeEvent[], string[], string[]]>([
  ["no history", [], [b, a, old], [old, a, b]],
  ["a history that began late", [event(a, b)], [b, a, old], [old, a, b]],
  ["a rollback", [event(a, b), event(b, a, { command: "rollback" })], [a, b, old], [old, a]],
  ["a deliberate downgrade", [event(a, b), event(b, a)], [a, b], [a, b, a]],
  ["a switch that went back", [event(a, b), event(b, c, { ending: "went-back" })], [b, c, a], [a, b]],
  ["a switch that was cut off and finished", [event(a, b, cutOff), event(b, b)], [b, a], [a, b]],
  ["a switch that was cut off and undone", [event(a, b, cutOff), event(b, a)], [a, b, old], [old, a]],
  ["one that failed when finished", [event(a, b, cutOff), event(b, b, { ending: "failed" })], [a, b], [a]],
  ["staging alone", [event(a, b), event(b, c, { phase: "stage" })], [b, a], [a, b]],
  ["a switch that the history lacks", [event(a, b)], [c, b, a], [a, b, c]],
])("the generation history after %s", (_, events, recent, history) => {
  expect(generationHistory(recent[0], events, recent).map((it) => it.generation)).toEqual(history);
});

describe("the change that a rollback undoes", () => {
  const at = (
    name: string,
    previous: string | undefined,
    generation: string,
    n: number,
    more = {},
  ): Position => ({
    name,
    previous: previous === undefined ? undefined : { generation: previous },
    current: { generation, at: day(n), run: `run${n}` },
    ...more,
  });
  test.each<[string, Position[], object]>([
    ["a canary and then the rest", [at("n1", a, b, 2), at("n2", a, b, 3)], { n1: a, n2: a }],
    ["one node upgraded alone", [at("n1", a, b, 2), at("n2", old, a, 1)], { n1: a }],
    [
      "a rollout that stopped",
      [at("n1", a, b, 2), at("n2", old, a, 1, { awaits: { to: b } }), at("n3", old, c, 3)],
      { n1: a, n2: a },
    ],
    [
      "one that an older lock left",
      [at("n1", a, b, 2), at("n2", old, a, 1, { awaits: {} })],
      { n1: a, n2: a },
    ],
    ["one that moved no node", [at("n1", old, a, 1, { awaits: { to: b } })], { n1: a }],
    [
      "one run that gave each card its own CUDA",
      [at("n1", a, b, 2), at("n2", old, a, 2)],
      { n1: a, n2: old },
    ],
    [
      "a rollback that stopped",
      [at("n1", old, a, 1), at("n2", a, b, 2, { awaits: { to: a, rollback: true } })],
      { n2: a },
    ],
    ["a node that was off", [at("n1", a, b, 2), at("n2", old, a, 1, { lags: true })], { n1: a, n2: a }],
    ["a file that was put back by hand", [at("n1", a, b, 2, { lags: true })], { n1: a }],
    [
      "a driver change that stopped after the canary",
      [at("n1", a, `${a}2`, 1), at("n2", a, `${a}2`, 1, { awaits: { to: `${a}2` } })],
      { n2: `${a}2` },
    ],
    ["a node added since", [at("n1", a, b, 2), at("n2", undefined, b, 3)], { n1: a }],
  ])("%s", (_, positions, expected) => {
    const stops = [...undoLastChange(positions)].map(([name, { generation }]) => [name, generation]);
    expect(Object.fromEntries(stops)).toEqual(expected);
  });

  const newDriver = { from: "550.54.15", at: day(2), run: "run2" };
  test.each<[string, Position[], string[]]>([
    ["is the last", [at("n1", a, b, 1, { newDriver }), at("n2", a, b, 1)], ["n1"]],
    ["is all that there was", [at("n1", undefined, b, 1, { newDriver })], ["n1"]],
    ["came before a new CUDA", [at("n1", a, b, 1, { newDriver }), at("n2", a, b, 3)], []],
    ["stopped", [at("n1", a, b, 1, { newDriver }), at("n2", a, b, 1, { awaits: { to: b } })], []],
    [
      "came with another node's CUDA",
      [at("n1", a, b, 1, { newDriver: { ...newDriver, at: day(3) } }), at("n2", a, b, 2)],
      [],
    ],
  ])("a change of the driver alone that %s", (_, positions, names) => {
    expect(lastChangedDrivers(positions).map(({ name }) => name)).toEqual(names);
  });
});

describe("the stored history", () => {
  test("a line of format 1 stays readable", () => {
    const lines = [
      `{"format":1,"id":"1","at":"${day(1)}","operator":"me@here","phase":"switch","generation":"${b}","from":"${a}"}`,
      '{"format":1,"id":"1","ending":"done","addedLater":true}',
      '{"format":2,"what":"else"}',
    ];
    expect(parseEvents(lines)).toEqual({ events: [event(a, b, { id: "1" })], newer: 1 });
  });

  test("damaged and unknown lines do not affect other events", () => {
    const whole = eventLine(event(a, b));
    const junk = fc.oneof(
      fc.json(),
      fc.string(),
      fc.nat(whole.length - 1).map((n) => whole.slice(0, n)),
    );
    const property = fc.property(junk, junk, (before, after) => {
      expect(parseEvents([before, whole, after]).events).toEqual([event(a, b)]);
    });
    fc.assert(property, { seed: 4, numRuns: 200 });
  });
});

const [forth, back] = [
  { fromDriver: "550", driver: "570" },
  { fromDriver: "570", driver: "550" },
];
test.each<[string, NodeEvent[], string, string | undefined]>([
  ["by itself", [event(a, b), event(b, b, forth)], "570", "550"],
  [
    "over a reboot",
    [event(b, b, { ...forth, ending: "pending" }), event(b, b, { ...forth, fromDriver: "570" })],
    "570",
    "550",
  ],
  ["with CUDA", [event(a, b, forth)], "570", undefined],
  ["in vain", [event(a, b), event(b, b, { ...forth, ending: "went-back" })], "550", undefined],
  ["and changed back", [event(a, b), event(b, b, forth), event(b, b, back)], "550", undefined],
])("a driver that was changed %s", (_, events, driver, from) => {
  expect(driverChangeSince(events, b, driver)?.from).toBe(from);
});

test.each([
  ["12.8", "/srv/cuda", { path: "/srv/cuda" }],
  [{ from: "installed", version: "12.8", path: "/srv/new" }, "/srv/cuda", { path: "/srv/cuda" }],
  [{ from: "installed", version: "12.8", path: "/srv/new" }, "/usr/local/cuda-12.4", {}],
] as const)("going back from %j finds the toolkit in %s", (cuda, path, place) => {
  const values = restoredValues({
    settings: nodeWith({ cuda }).settings,
    typed: (key) => (key === "cuda" ? cuda : undefined),
    pins: { cuda: { from: "installed", version: "12.4.1", nvcc: "12.4.131", path }, apps: [] },
    exact: new Set(),
    lock: { format: 1, targets: {} },
  });
  expect(values.cuda).toEqual({ from: "installed", version: "12.4", ...place });
});
