// What `up` does to each node, without the seconds that the engine takes to start.
import { loadFleet } from "../../fleet/load";
import { activate } from "../../node/apply/activate";
import { stage } from "../../node/apply/stage";
import type { ApplyOptions, Outcome } from "../../node/outcome";
import type { ReadyPlan } from "../../plan/plan";
import { planFleet, saveLock } from "../../plan/plan-fleet";
import type { Pool } from "../../ssh/pool";

export async function readyPlans(pool: Pool, fleetFile: string, only?: string): Promise<ReadyPlan[]> {
  const { nodes, lockFile } = loadFleet(fleetFile);
  const allowed = nodes.map((it) => ({ ...it, settings: { ...it.settings, allowDowngrade: true } }));
  const plan = await planFleet(allowed, { pool, lockFile, includes: (name) => name === (only ?? name) });
  saveLock(plan, lockFile);
  return plan.nodes.filter((it) => it.status === "ready");
}

export function optionsOf({ node }: ReadyPlan, said: string[] = []): ApplyOptions {
  const { keep, replaceDriver } = node.settings;
  return { name: node.name, keep, replaceDriver, reboot: false, progress: (line) => said.push(line) };
}

/** Gives the lines of progress. */
export async function converge(pool: Pool, plan: ReadyPlan): Promise<string> {
  const said: string[] = [];
  for (const phase of [stage, activate]) {
    const outcome: Outcome = await phase(pool.get(plan.node.address), plan.stack, optionsOf(plan, said));
    if (outcome.status !== "done") throw new Error(`${plan.node.name}: ${outcome.reason}`);
  }
  return said.join("\n");
}
