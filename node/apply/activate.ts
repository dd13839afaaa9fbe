import type { Facts } from "../../model/facts/facts";
import { NodeError } from "../../model/node-error";
import { platformOf } from "../../platform";
import type { JobRunner } from "../../platform/platform";
import { differences } from "../../recipes";
import { driverChange } from "../../recipes/driver/change";
import { generationId, type Stack } from "../../recipes/stack";
import { verifiedHardware } from "../../recipes/verify";
import type { Connection } from "../../ssh/connection";
import { resumeIfLeftDrained } from "../drain";
import { changeDriver } from "../driver/change";
import { recorded } from "../history/record";
import type { ApplyOptions, Outcome } from "../outcome";
import { probe } from "../probe";
import { prune } from "./prune";
import {
  type HeldNode,
  keepSwitch,
  notStaged,
  switchDifferences,
  switchGeneration,
  undoSwitch,
} from "./switch-generation";

async function switchOrRollBack(node: HeldNode, stack: Stack, facts: Facts): Promise<Outcome> {
  try {
    const verification = await switchGeneration(node, stack, facts);
    await keepSwitch(node.connection);
    return { status: "done", changed: true, verification };
  } catch (error) {
    if (!(error instanceof NodeError)) throw error;
    await node.jobs.run([undoSwitch]).catch((undoError: Error) => {
      throw new NodeError(`${error.message}\nGoing back failed too. ${undoError.message}`);
    });
    const { current } = await probe(node.connection);
    throw new NodeError(`${error.message}\nThe node is back on ${current ?? "its own environment"}.`);
  }
}

async function activateOnSameDriver(node: HeldNode, stack: Stack, facts: Facts): Promise<Outcome> {
  const { connection, options } = node;
  const id = generationId(stack);
  const { isFinalised, verification } = facts.generations[id] ?? {};
  // A node that was left drained must not be resumed before it has been verified.
  if (
    !isFinalised ||
    !verification ||
    verification.status === "failed" ||
    verification.subject !== verifiedHardware(facts)
  )
    return notStaged(stack);
  const { whyNot } = await resumeIfLeftDrained(connection, options);
  if (whyNot !== undefined) return { status: "pending", reason: whyNot };
  if (switchDifferences(stack, facts).length === 0)
    return { status: "done", changed: differences(stack, facts).switch.length > 0 };
  if (verification.status === "not-tested" && facts.current !== undefined && facts.current !== id) {
    const reason = `${id} is staged, but no GPU was free to verify it, so ${facts.current} stays current. Run again when one is free.`;
    return { status: "pending", reason };
  }
  return recorded(connection, { phase: "switch", stack, facts }, options, () =>
    switchOrRollBack(node, stack, facts),
  );
}

/**
 * Makes a staged generation current, on another driver if the stack has one, and verifies it again. If that fails,
 * the node is rolled back.
 */
export async function activate(
  connection: Connection,
  stack: Stack,
  options: ApplyOptions,
): Promise<Outcome> {
  const before = await probe(connection);
  if (differences(stack, before).switch.length === 0) return { status: "done", changed: false };
  const work = async (jobs: JobRunner): Promise<Outcome> => {
    const node = { connection, jobs, options };
    const facts = await probe(connection);
    const change = driverChange(stack, facts);
    const outcome = await (change
      ? changeDriver(node, stack, facts, change)
      : activateOnSameDriver(node, stack, facts));
    if (outcome.status === "done") await prune(connection, jobs, stack, options);
    return outcome;
  };
  return platformOf(before).withLock(connection, options.progress, work, stack.mirror?.location);
}
