// Decides what a resource needs, from its properties alone.
import { isDeepStrictEqual } from "node:util";
import type { Stack } from "../recipes/stack";
import { digest } from "../system/digest";
import {
  type Inputs,
  type Outputs,
  pickStackProperties,
  type ProgramInputs,
  reveal,
  stackOf,
  type StackProperties,
  stackProperties,
  unknown,
  withoutUndefined,
} from "./properties";

/** `record` writes a new address, credential or site command into the state, and runs nothing on the node. */
export type Change = "none" | "record" | "apply";

/** A node with no plan keeps its old stack, so that the preview does not show it losing one. */
export function checkedInputs(olds: StackProperties, { stack, ...news }: ProgramInputs): Inputs {
  return withoutUndefined({ ...news, ...plannedStack(olds, reveal({ stack }).stack) });
}

function plannedStack(olds: StackProperties, stack: string | undefined): StackProperties {
  if (stack === undefined) return pickStackProperties(olds);
  if (stack === unknown) return { generation: unknown, cuda: unknown, __stack: unknown };
  return stackProperties(JSON.parse(stack) as Stack);
}

export function sameStack(a: StackProperties, b: StackProperties): boolean {
  return a.__stack === b.__stack || digest(stackOf(a) ?? null) === digest(stackOf(b) ?? null);
}

export function neededChange(oldOutputs: Outputs, newInputs: Inputs): Change {
  const [olds, news] = [reveal(oldOutputs), reveal(newInputs)];
  if (news.pending !== undefined && news.pending !== unknown) return "none";
  if (
    news.__stack === unknown ||
    news.state === "absent" ||
    olds.state === "absent" ||
    olds.status === "pending" ||
    Boolean(news.blocked) ||
    news.differences.length > 0 ||
    olds.differences.length > 0 ||
    !sameStack(olds, news)
  ) {
    return "apply";
  }
  // Read is given the outputs only, so they must follow the address or a refresh would go to the old one.
  const recorded = [olds.target, olds.credentials, olds.appliedSite ?? undefined];
  return isDeepStrictEqual(recorded, [news.target, news.credentials, news.site]) ? "none" : "record";
}
