import { nodeFromInput, type NodeInput } from "../../../fleet/node-input";
import type { Difference } from "../../../model/difference";
import type { Facts } from "../../../model/facts/facts";
import type { Verification } from "../../../model/verification";
import { parseProbe } from "../../../node/probe/parse";
import type { PlannedNode, ReadyPlan } from "../../../plan/plan";
import type { Stack } from "../../../recipes/stack";

export function stackWith(version: string): Stack {
  return {
    os: "debian12",
    machine: "x86_64",
    cuda: { from: "installed", version, path: "/usr/local/cuda", nvcc: version },
    gencode: ["arch=compute_86,code=sm_86"],
    libraryPath: true,
  };
}

export const missing: Difference = { recipe: "cuda", subject: "nvcc", expected: "12.4.1", actual: null };
export const verified: Verification = { status: "verified", deviceQuery: "toolkit", gpus: [], problems: [] };

export function nodeWith(input: NodeInput = {}, name = "gpu01"): PlannedNode {
  return nodeFromInput(name, input, "/");
}

export function readyPlan(node: PlannedNode, more: Partial<ReadyPlan> = {}): ReadyPlan {
  return {
    status: "ready",
    node,
    facts: parseProbe("end yes") as Facts,
    stack: stackWith("12.4.1"),
    differences: { stage: [], switch: [] },
    downloads: [],
    warnings: [],
    ...more,
  };
}
