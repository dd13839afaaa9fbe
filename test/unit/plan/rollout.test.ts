import fc from "fast-check";
import { parseFleet } from "../../../fleet/load";
import { defaultRollout, rolloutFromInput } from "../../../fleet/schema/rollout";
import type { Facts } from "../../../model/facts/facts";
import { parseProbe } from "../../../node/probe/parse";
import { mostBatches, planRollout, type RolloutStatus, rolloutStatusOf } from "../../../plan/rollout";
import { generationId, type Stack } from "../../../recipes/stack";
import { missing, nodeWith, readyPlan, stackWith } from "../pulumi/plans";

const moving = (more = {}): RolloutStatus => ({
  kind: "moving",
  target: "a",
  interrupted: false,
  busy: false,
  ...more,
});
const named = (statuses: RolloutStatus[]) =>
  statuses.map((it, i): [string, RolloutStatus] => [`n${i + 1}`, it]);

test("each class of node has a canary that will change, and a busy one is passed over", () => {
  const fleet = [
    { kind: "unreachable" },
    { kind: "free" },
    moving({ busy: true }),
    moving(),
    moving({ target: "b" }),
  ];
  expect(planRollout(named([...fleet, moving(), moving(), { kind: "left-out" }]), defaultRollout)).toEqual({
    batches: [["n4", "n5"], ["n3", "n6"], ["n7"]],
    canaries: ["n4", "n5"],
    interrupted: [],
    unreachable: ["n1"],
    tolerance: 2,
  });
});

test("every moving node is in one batch, and there is a gate for every batch", () => {
  const standing = fc.oneof(
    { weight: 1, arbitrary: fc.record({ kind: fc.constantFrom("free", "left-out", "unreachable") }) },
    {
      weight: 6,
      arbitrary: fc
        .record({ target: fc.constantFrom("a", "b"), interrupted: fc.nat(20).map((n) => n === 7) })
        .map(moving),
    },
  );
  const batch = fc.oneof(
    fc.integer({ min: 1, max: 9 }),
    fc.integer({ min: 1, max: 100 }).map((n) => `${n}%`),
  );
  const rollout = fc.record({ canary: fc.nat(3), batch }).map(rolloutFromInput);
  const property = fc.property(
    fc.array(standing, { maxLength: 60, size: "max" }),
    rollout,
    (fleet, order) => {
      const nodes = named(fleet);
      const { batches, canaries, interrupted } = planRollout(nodes, order);
      const movers = nodes.filter(([, it]) => it.kind === "moving");
      expect(batches.flat().sort()).toEqual(movers.map(([name]) => name).sort());
      expect(batches.length).toBeLessThanOrEqual(mostBatches(fleet.length, order));
      expect(batches[0] ?? []).toEqual(expect.arrayContaining([...canaries, ...interrupted]));
      const classes = (of: typeof movers) => new Set(of.map(([, it]) => it.target));
      if (order.canary > 0)
        expect(classes(movers.filter(([name]) => canaries.includes(name)))).toEqual(classes(movers));
    },
  );
  fc.assert(property, { seed: 4, numRuns: 300 });
});

describe("a node takes part when its switch changes what its users run", () => {
  const bare = parseProbe("end yes") as Facts;
  const stack = stackWith("12.8.1");
  const driver = { from: "repository", version: "570.1", modules: "open", packages: [] };
  const on550 = { current: generationId(stack), driver: { ...bare.driver, loaded: "550.1" } };
  test.each<[string, string, Partial<Facts>, Partial<Stack>]>([
    ["a first stack", "free", {}, {}],
    ["a first driver", "free", {}, { driver }],
    ["a repair", "free", { current: generationId(stack) }, {}],
    ["an adoption", "free", { cudaLink: "/usr/local/cuda-11.8" }, { environment: "keep" }],
    ["a first stack over the owner's", "moving", { cudaLink: "/usr/local/cuda-11.8" }, {}],
    ["another generation", "moving", { current: "cuda-12.4.1-0" }, {}],
    ["another driver", "moving", on550, { driver }],
    ["a take-over", "moving", { current: generationId(stack) }, { environment: "take-over" }],
    ["a switch that was cut off", "moving", { current: generationId(stack), records: ["before-switch"] }, {}],
  ])("%s is %s", (_, kind, facts, more) => {
    const plan = readyPlan(nodeWith(), {
      facts: { ...bare, ...facts },
      stack: { ...stack, ...more },
      differences: { stage: [], switch: [missing] },
    });
    expect(rolloutStatusOf(plan).kind).toBe(kind);
  });
});

describe("`rollout:` in the fleet file", () => {
  const read = (text: string) => parseFleet(`nodes: { a: }\nrollout: ${text}`, "fleet.yaml").rollout;
  test("takes counts and percentages", () => {
    expect(read("{ canary: 0, batch: 10%, unreachable: 2 }")).toEqual({
      canary: 0,
      batch: { percent: 10 },
      unreachable: { nodes: 2 },
    });
    expect(read("")).toEqual(defaultRollout);
  });
  test.each([
    "{ batch: 0 }",
    "{ batch: 0% }",
    "{ batch: 101% }",
    "{ batch: 2.5 }",
    "{ canary: -1 }",
    "{ bacth: 2 }",
    "4",
  ])("refuses %s at its line", (text) => expect(() => read(text)).toThrow(/^fleet\.yaml:2 /));
});
