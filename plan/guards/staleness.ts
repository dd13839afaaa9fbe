// What a stale checkout would undo on a node without lowering any version.
import type { Transition } from "../../fleet/lock";
import type { Facts } from "../../model/facts/facts";
import { arrival, notedEvents } from "../../node/history/events";
import { defaultKeep } from "../../recipes/cleanup";
import { cudaLink } from "../../recipes/environment";
import { recentGenerations } from "../../recipes/generation/recent";
import { generationId } from "../../recipes/stack";
import type { ReadyPlan } from "../plan";

/** Whether the node has stayed where it was when this move was planned. */
export function hasNotStarted(move: Transition, facts: Facts): boolean {
  return move.from !== undefined && move.from === facts.current && move.since === arrival(facts)?.at;
}

/** Whether the node came to what it runs by a move that some lock records. */
export function wasChangedByLock(facts: Facts): boolean {
  const last = arrival(facts);
  return last?.lock !== undefined && last.from !== undefined;
}

/** Whether a lock with this move has missed the node's last one. */
function isBehind(move: Transition | undefined, facts: Facts): boolean {
  if (!wasChangedByLock(facts)) return false;
  if (!move) return true;
  const isLast = move.to === facts.current && [undefined, arrival(facts)?.from].includes(move.from);
  return !isLast && !hasNotStarted(move, facts);
}

export interface Reversal {
  /** The setting to point at. */
  field: string;
  reason: string;
}

/** `move` is what the lock had for the node before this plan. */
export function reversals(move: Transition | undefined, { stack, facts }: ReadyPlan): Reversal[] {
  const found: Reversal[] = [];
  const givesBack = facts.formerCuda !== undefined && stack.environment !== "take-over";
  if (givesBack && !move?.takenOver && notedEvents(facts).at(-1)?.lock) {
    const reason = `This would give back ${cudaLink}, which this lock does not know to be taken over.`;
    found.push({ field: "environment", reason });
  }
  if (!isBehind(move, facts)) return found;

  const [id, last] = [generationId(stack), arrival(facts)];
  if (last?.command === "rollback" && last.from === id && id !== facts.current) {
    const reason = `This would return to ${id}, which was rolled back, and this lock does not know of that.`;
    found.push({ field: "cuda", reason });
  }
  const surplus = recentGenerations(facts)
    .slice(stack.keep ?? defaultKeep)
    .filter((it) => it !== id && !facts.generations[it]?.usedBy);
  if (surplus.length > 0) {
    const reason = `This would prune ${surplus.join(" and ")}, and this lock does not know the node's last move.`;
    found.push({ field: "keep", reason });
  }
  return found;
}
