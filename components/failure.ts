// How an error of planning ends a Pulumi program.
import * as pulumi from "@pulumi/pulumi";
import { FleetError } from "../input/problems";
import { type PlannedNode, PlanRefused } from "../plan/plan";
import { SshError } from "../ssh/connection";
import { type PlanInputs, planInputs } from "./resource-inputs";

/** Pulumi prints a RunError with no stack trace. */
export function forPulumi(error: unknown): unknown {
  const expected = error instanceof FleetError || error instanceof PlanRefused || error instanceof SshError;
  if (!expected) return error;
  // The SDK formats the trace all the same, and Node.js 20 can spend a minute colouring the SDK's own frames.
  return Object.assign(new pulumi.RunError(error.message), { stack: error.message });
}

/**
 * Fails the program with an error of planning, and leaves the nodes pending. An input that rejects would be
 * reported once for every property made from it, each time wrapped in the SDK's own words.
 */
export function failProgram(nodes: PlannedNode[]): (error: unknown) => Map<string, PlanInputs> {
  return (error) => {
    void Promise.reject(error);
    const reason = "the plan was refused";
    return new Map(nodes.map((node) => [node.name, planInputs({ status: "skipped", node, reason })]));
  };
}
