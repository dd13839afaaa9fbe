// Runs the engine on a plan that the CLI has made.
import os from "node:os";
import type { Stack } from "@pulumi/pulumi/automation";
import { PlannedFleet } from "../../components/planned-fleet";
import { inputsOf } from "../../components/planning";
import { type Intent, removalOf } from "../../components/resource-inputs";
import { siteOf } from "../../components/site-commands";
import { refuseStoredLogin, statePassphrase } from "../../components/state-passphrase";
import { fullDiskText } from "../../disk/full-disk";
import type { Fleet } from "../../fleet/fleet";
import type { NodePlan, PlannedNode } from "../../plan/plan";
import type { Pool } from "../../ssh/pool";
import { deferringInterrupts } from "../interrupt";
import { skippingCheckpoints, skipsCheckpoints, UnsavedMoves } from "./checkpoints";
import { folderWithoutRoom } from "./disk-room";
import { EngineError, RunCutOff } from "./engine-error";
import { NodeEvents, type NodeResult } from "./node-events";
import { componentName, localDeployment, type StateOptions, statePlace } from "./state";
import { engineError, openStack, upAfterAnyKill } from "./workspace";

export type { NodeResult };

export interface EngineOptions extends StateOptions {
  fleet: Fleet;
  pool: Pool;
  onProgress: (node: string, line: string) => void;
}

/** Nodes worked on at once. The engine's default follows this machine's cores, but the work is the nodes'. */
const parallel = 64;

/** The plans must be locked already. A node's failure stops only the switches that wait for it. */
export async function deploy(options: EngineOptions & { plans: NodePlan[] }): Promise<NodeResult[]> {
  await refuseUnprotectedKeys(options);
  return run(await openStack(options, options.pool.exportSecrets()), options.plans, options);
}

/** @pulumi/command keeps its login in the state, where our default, empty passphrase would hide nothing. */
async function refuseUnprotectedKeys(options: EngineOptions & { plans: NodePlan[] }): Promise<void> {
  const pulumiCloud = statePlace(options).url.startsWith("http");
  if (pulumiCloud || statePassphrase() === "set") return;
  for (const plan of options.plans) refuseStoredLogin(plan.node, await siteOf(plan, options.pool));
}

/** Removes what gpunode installed from the included nodes that are not held, then forgets those nodes. */
export async function destroyNodes(
  options: EngineOptions & { nodes: PlannedNode[]; includes?: (name: string) => boolean },
): Promise<NodeResult[]> {
  const stack = await openStack(options, options.pool.exportSecrets());
  const removals = options.nodes.map((node) => removalOf(node, options.includes));
  const results = await run(stack, removals, options);
  const gone = new Set(results.filter(({ status }) => status === "done").map(({ name }) => name));
  if (gone.size > 0) {
    const kept = options.nodes
      .filter(({ name }) => !gone.has(name))
      .map((node) => removalOf(node, () => false));
    await run(stack, kept, options).catch((error: unknown) => {
      throw error instanceof EngineError
        ? new RunCutOff(error instanceof RunCutOff ? error.cause : error, results)
        : error;
    });
  }
  return results;
}

async function run(stack: Stack, intents: Intent[], options: EngineOptions): Promise<NodeResult[]> {
  const inputs = await inputsOf(intents, options.pool);
  const nodes = intents.map(({ node }) => node);
  const events = new NodeEvents(intents, options.onProgress);
  const place = statePlace(options);
  const unsaved = new UnsavedMoves(place, intents);
  const fleet = { nodes, rollout: options.fleet.rollout, lost: unsaved.lost() };
  if (skipsCheckpoints(place, intents)) {
    Object.assign(stack.workspace.envVars, skippingCheckpoints);
    unsaved.begin();
  }
  // An engine that reports a node's failure may still be killed before it writes.
  const writtenAt = (): string | undefined => localDeployment(place)?.manifest?.time;
  const before = writtenAt();
  return deferringInterrupts(async (signal) => {
    const failure = await untilStopped(signal, (stop) =>
      upAfterAnyKill(stack, options, {
        program: async () => ({
          nodes: new PlannedFleet(componentName, fleet, async () => inputs).nodes,
        }),
        // An engine that is stopped reports the work that it gives up as failed.
        onEvent: (event) => signal.aborted || events.take(event),
        continueOnError: true,
        color: "never",
        parallel,
        signal: stop,
      }),
    ).then(
      () => undefined,
      (error: unknown) => events.failure() ?? engineError(error, place),
    );
    if (signal.aborted) throw new RunCutOff(signal.reason as Error, events.resultsOfCutOffRun());
    if (!failure && !events.areIncomplete()) {
      unsaved.saved();
      return events.results();
    }
    if (failure && events.explainsFailure()) {
      if (writtenAt() !== before) unsaved.saved();
      return events.resultsOfStoppedRun();
    }
    const full = folderWithoutRoom(options);
    if (failure && full === undefined && !events.hasBegun) throw failure;
    const cut = new EngineError(
      `Pulumi's log in ${os.tmpdir()} was cut short. Check that this machine has room there.`,
    );
    const cause = full === undefined ? (failure ?? cut) : new EngineError(fullDiskText(full));
    throw new RunCutOff(cause, events.resultsOfCutOffRun());
  });
}

/**
 * The SDK sends the engine one SIGINT for each abort event. After the first it waits for its work, which may be a
 * drain of hours. At the second it gives that up, saves its state and releases its lock.
 */
async function untilStopped(signal: AbortSignal, work: (stop: AbortSignal) => Promise<void>): Promise<void> {
  const stop = new AbortController().signal;
  const timer = setInterval(() => signal.aborted && stop.dispatchEvent(new Event("abort")), 100);
  try {
    await work(stop);
  } finally {
    clearInterval(timer);
  }
}
