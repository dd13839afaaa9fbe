import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { writeProject } from "../../../engine/project";
import { stackNameOf, stateLocation } from "../../../engine/state/backend";
import { hasDeployed } from "../../../engine/state/has-deployed";
import { defaultRollout, type Rollout } from "../../../fleet/schema/rollout";
import type { NodePlan } from "../../../plan/plan";
import { currentType, stackProperties, stagedType } from "../../../provider/properties";
import { missing, nodeWith, readyPlan, stackWith } from "./plans";

let dir: string;
let fleet: { file: string; rollout: Rollout };
beforeEach(() => {
  delete process.env.PULUMI_BACKEND_URL;
  dir = fs.mkdtempSync(path.join(os.tmpdir(), "gpunode-state-"));
  fleet = { file: path.join(dir, "fleet.yaml"), rollout: defaultRollout };
});
afterEach(() => fs.rmSync(dir, { recursive: true }));

describe("the state's place", () => {
  test("two fleet files never share a Pulumi stack, and each name is one that Pulumi takes", () => {
    const stem = fc.string({ unit: fc.constantFrom("a", "-", ".", " ", "é", ".yml"), minLength: 1 });
    const name = fc.tuple(stem, fc.constantFrom(".yaml", ".yml")).map((parts) => parts.join(""));
    const property = fc.property(name, name, (a, b) => {
      expect(stackNameOf(a)).toMatch(/^[\w.-]{1,100}$/);
      expect(stackNameOf(a) === stackNameOf(b)).toBe(a === b);
    });
    fc.assert(property, {
      seed: 1,
      examples: [
        ["a.yaml", "a.yml"],
        ["a b.yaml", "a-b.yaml"],
      ],
    });
  });

  test("is the fleet's folder, unless its own project or the caller names another", () => {
    expect(stateLocation({ fleet })).toEqual({ url: `file://${dir}`, stack: "fleet", folder: dir });
    fs.writeFileSync(path.join(dir, "Pulumi.yaml"), "name: other\nbackend: { url: s3://theirs }\n");
    expect(stateLocation({ fleet }).folder).toBe(dir);
    fs.writeFileSync(path.join(dir, "Pulumi.yaml"), "name: gpunode\nbackend: { url: s3://ours }\n");
    expect(stateLocation({ fleet })).toEqual({ url: "s3://ours", stack: "fleet" });
    expect(stateLocation({ fleet, backend: "file://~/state" }).folder).toBe(path.join(os.homedir(), "state"));
  });
});

describe("hasDeployed", () => {
  const plan = readyPlan(nodeWith());
  const deployed = (...plans: NodePlan[]) => hasDeployed({ fleet, plans });

  function writeState(more: object = {}, pending_operations: object[] = []): void {
    const done = { format: 1, status: "done", state: "present", differences: [], target: { host: "gpu01" } };
    const outputs = { ...done, ...stackProperties(plan.stack), ...more };
    const resources = [stagedType, currentType].map((type) => ({
      type,
      urn: `urn:pulumi:fleet::gpunode::gpunode:index:GpuFleet$${type}::fleet-gpu01`,
      outputs,
    }));
    const folder = path.join(dir, ".pulumi/stacks/gpunode");
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(
      path.join(folder, "fleet.json"),
      JSON.stringify({ checkpoint: { latest: { resources, pending_operations } } }),
    );
  }

  test("is true once the state records the plan", () => {
    expect(deployed(plan)).toBe(false);
    writeState();
    expect(deployed(plan)).toBe(true);
    expect(deployed({ status: "held", node: plan.node, reason: "thesis" })).toBe(true);
  });

  test.each<[string, NodePlan[]]>([
    ["drift", [{ ...plan, differences: { stage: [], switch: [missing] } }]],
    ["another stack", [{ ...plan, stack: stackWith("12.8.0") }]],
    ["another address", [readyPlan(nodeWith({ host: "moved" }))]],
    ["a command that has not run", [readyPlan(nodeWith({ commands: { hello: "echo" } }))]],
    ["a node added", [plan, readyPlan(nodeWith({}, "gpu02"))]],
    ["a node taken out", []],
  ])("is false for %s", (_, plans) => {
    writeState();
    expect(deployed(...plans)).toBe(false);
  });

  test("is false after a pending or killed run, and for a remote backend", () => {
    writeState({ status: "pending" });
    expect(deployed(plan)).toBe(false);
    writeState({}, [{ type: "updating" }]);
    expect(deployed(plan)).toBe(false);
    writeState();
    expect(hasDeployed({ fleet, plans: [plan], backend: "s3://bucket" })).toBe(false);
  });
});

describe("writeProject", () => {
  test("overwrites nothing, and repairs a link to a gpunode that has moved", () => {
    fs.writeFileSync(path.join(dir, "package.json"), "mine");
    expect(writeProject(dir)).toEqual(expect.arrayContaining(["Pulumi.yaml", "index.cjs"]));
    expect(fs.readFileSync(path.join(dir, "package.json"), "utf8")).toBe("mine");
    const link = path.join(dir, "node_modules/gpunode");
    fs.unlinkSync(link);
    fs.symlinkSync("/nowhere", link);
    expect(writeProject(dir)).toEqual(["node_modules/gpunode"]);
    expect(fs.existsSync(path.join(link, "bin/pulumi-resource-gpunode"))).toBe(true);
  });

  test("leaves another Pulumi project alone", () => {
    fs.writeFileSync(path.join(dir, "Pulumi.yaml"), "name: other\n");
    expect(writeProject(dir)).toEqual([]);
  });
});
