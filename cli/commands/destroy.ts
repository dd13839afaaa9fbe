import { destroyNodes, type NodeResult, prepareEngine } from "../../engine/deploy";
import { openState } from "../../engine/state/read";
import { limitMatcher } from "../../fleet/limit";
import { loadFleet } from "../../fleet/load";
import { refuseSharedRemoval } from "../../plan/guards/sharing";
import type { PlannedNode } from "../../plan/plan";
import { isNodeFailure } from "../../ssh/connection";
import { close, resultsOf } from "../apply/closing";
import { progressOf } from "../apply/planning";
import { indent } from "../print/plan";
import { consents, type EngineFlags, openSession, type Session, stateOf } from "../session";

/** It suggests no similar name: that would be another machine, to be emptied. */
const ifNotInFleet =
  "destroy reaches only the nodes in the fleet file. For one that was taken out, put it back, destroy it, and take it out again.";

/** Host keys and passwords are asked for before any node is changed. */
async function logIn({ pool }: Session, { address }: PlannedNode): Promise<void> {
  try {
    await pool.get(address).run("true", { sudo: true });
  } catch (error) {
    // The engine meets the same error, and reports it with its node.
    if (!isNodeFailure(error)) throw error;
  }
}

function statusOf({ status, changed, isUnreachable }: NodeResult): string {
  if (isUnreachable) return "unreachable";
  return status !== "done" ? status : changed ? "removed" : "unchanged";
}

export async function run(_args: string[], flags: EngineFlags): Promise<number> {
  const fleet = loadFleet(flags.fleet);
  const includes = limitMatcher(flags.limit, fleet.nodes, ifNotInFleet);
  const session = openSession(flags, fleet);
  const { nodes, pool, output } = session;
  const state = stateOf(session, flags);
  const recorded = await openState(state);
  const going = nodes.filter(({ name, hold }) => includes(name) && hold === undefined);
  output.say(
    `From ${going.map(({ name }) => name).join(", ") || "no node"} this removes the generations, the environment, and the ` +
      "packages that gpunode installed, a driver included. What was there before stays.",
  );
  if (going.length > 0 && !(await consents(session, flags.yes, "Remove them?"))) {
    output.document({ nodes: [] });
    return 1;
  }
  const engine = await prepareEngine(state, recorded);
  await Promise.all(going.map((node) => logIn(session, node)));
  await refuseSharedRemoval(nodes, includes, pool);
  const { results, cause } = await resultsOf(
    session,
    destroyNodes({ ...state, engine, nodes, includes, pool, onProgress: progressOf(session) }),
  );
  const endings = results.map((result) => {
    const { name, message } = result;
    const isGoing = going.some((it) => it.name === name);
    return { name, status: isGoing ? statusOf(result) : includes(name) ? "held" : "skipped", message };
  });
  const shown = endings.filter(({ name }) => includes(name));
  for (const { name, status, message } of shown)
    output.say(`${name}: ${status}${message ? `\n${indent(message)}` : ""}`);
  return close(session, flags, {
    endings,
    isGood: shown.every(({ status }) => ["removed", "unchanged", "held"].includes(status)),
    document: { nodes: shown },
    cause,
    next: "destroy",
  });
}
