// The order in which a fleet's nodes switch. Pure.
import type { Rollout, Share } from "../fleet/schema/rollout";
import { needsSwitch } from "../recipes";
import { driverChange, unfinishedChange } from "../recipes/driver/change";
import { unverifiedSwitch } from "../recipes/environment";
import { generationId } from "../recipes/stack";
import type { NodePlan, ReadyPlan } from "./plan";
import { sectionOf } from "./resolve/resolve-stack";

/** A node's role in a rollout. `free` has nothing to do, or nothing that could harm its users. */
export type RolloutStatus =
  | { kind: "left-out" | "unreachable" | "free" }
  | {
      kind: "moving";
      /** Its OS and class of GPU. */
      target: string;
      /** An earlier run left it half-way, so it goes first and waits for no other node. */
      interrupted: boolean;
      /** It was too busy last time, so as the canary it would hold up the rest again. */
      busy: boolean;
    };

export interface RolloutPlan {
  /** The nodes that switch together, in order. The canaries are in the first. */
  batches: string[][];
  canaries: string[];
  interrupted: string[];
  unreachable: string[];
  /** How many nodes may be out of reach. */
  tolerance: number;
}

function isInterrupted({ facts }: ReadyPlan): boolean {
  return facts.records.includes(unverifiedSwitch) || unfinishedChange(facts) !== undefined;
}

/** Whether the switch changes what the node's users run. A first stack and a repair do not. */
function affectsUsers(plan: ReadyPlan): boolean {
  const { stack, facts, differences } = plan;
  if (!differences.switch.some(needsSwitch)) return false;
  if (isInterrupted(plan) || driverChange(stack, facts)) return true;
  if (stack.environment === "take-over") return true;
  if (facts.current !== undefined) return facts.current !== generationId(stack);
  const hasOwnToolkit = facts.cudaLink !== undefined && !facts.records.includes("cuda-link");
  return hasOwnToolkit && stack.environment !== "keep";
}

export function rolloutStatusOf(plan: NodePlan): RolloutStatus {
  if (plan.status !== "ready") return { kind: plan.status === "unreachable" ? "unreachable" : "left-out" };
  if (!affectsUsers(plan)) return { kind: "free" };
  const { facts, stack } = plan;
  const busy = facts.generations[generationId(stack)]?.verification?.status === "not-tested";
  return { kind: "moving", target: sectionOf(facts), interrupted: isInterrupted(plan), busy };
}

function count(share: Share, of: number): number {
  return "nodes" in share ? share.nodes : Math.ceil((share.percent * of) / 100);
}

/** The most batches that a fleet of this size can ever need, the canaries' included. */
export function mostBatches(fleetSize: number, { batch }: Rollout): number {
  const after = Math.ceil("nodes" in batch ? fleetSize / batch.nodes : 100 / batch.percent);
  return Math.min(fleetSize, 1 + after);
}

export function planRollout(nodes: [name: string, status: RolloutStatus][], rollout: Rollout): RolloutPlan {
  const covered = nodes.filter(([, { kind }]) => kind !== "left-out").length;
  const moving = nodes.flatMap(([name, it]) => (it.kind === "moving" ? [{ name, ...it }] : []));
  const rank = (it: (typeof moving)[number]): number => (it.interrupted ? 0 : it.busy ? 2 : 1);
  const taken = new Map<string, number>();
  const canaries = moving
    .toSorted((a, b) => rank(a) - rank(b))
    .filter(({ target }) => {
      const before = taken.get(target) ?? 0;
      taken.set(target, before + 1);
      return before < rollout.canary;
    })
    .map(({ name }) => name);
  const interrupted = moving.filter((it) => it.interrupted).map(({ name }) => name);

  const first = new Set([...canaries, ...interrupted]);
  const rest = moving.map(({ name }) => name).filter((name) => !first.has(name));
  const batches = first.size > 0 ? [[...first]] : [];
  const size = count(rollout.batch, covered);
  for (let start = 0; start < rest.length; start += size) batches.push(rest.slice(start, start + size));
  return {
    batches,
    canaries,
    interrupted,
    unreachable: nodes.filter(([, { kind }]) => kind === "unreachable").map(([name]) => name),
    tolerance: count(rollout.unreachable, covered),
  };
}

export function rolloutOf(plans: NodePlan[], rollout: Rollout): RolloutPlan {
  return planRollout(
    plans.map((plan) => [plan.node.name, rolloutStatusOf(plan)]),
    rollout,
  );
}

/** Such as `canary: gpu01`, or `batch 2 of 4: gpu05, gpu06`. */
export function batchTitle({ batches, canaries }: RolloutPlan, index: number): string {
  const names = (batches[index] ?? []).join(", ");
  const skipped = canaries.length > 0 ? 1 : 0;
  if (index < skipped) return `canary: ${names}`;
  return `batch ${index + 1 - skipped} of ${batches.length - skipped}: ${names}`;
}
