import { didYouMean, explain, FleetError, quoted } from "../../input/problems";
import { shownName } from "../../input/text-file";
import { saveLock } from "../../plan/plan-fleet";
import { parts } from "../../recipes";
import type { Part } from "../../recipes/pins";
import { anyUnreachable, planSession } from "../apply/planning";
import { lockChangeText, nodeDocument, warningLines } from "../print/plan";
import { openSession, type SessionFlags } from "../session";

export function partsToUpdate(update: true | string | undefined): Part[] {
  if (update === undefined) return [];
  if (update === true || update === "all") return parts;
  const part = parts.find((it) => it === update);
  if (part) return [part];
  const fix = `${didYouMean(update, parts)}Name one of ${parts.join(", ")}, or none for all.`;
  throw new FleetError(explain(`--update  ${quoted(update)} is not a part of the lock.`, fix));
}

export async function run(
  _args: string[],
  flags: SessionFlags & { update?: true | string },
): Promise<number> {
  const update = partsToUpdate(flags.update);
  const session = openSession(flags);
  const { output, fleet } = session;
  const plan = await planSession(session, { update, resolveOnly: true });
  saveLock(plan, fleet.lockFile);
  for (const it of plan.nodes)
    if (it.status === "unreachable") output.note(`${it.node.name}: unreachable, so not locked: ${it.reason}`);
  warningLines(plan.nodes).forEach(output.note);
  for (const change of plan.lockChanges) output.say(lockChangeText(change));
  output.say(
    plan.lockChanges.length > 0 || plan.hasNewTransitions
      ? `Wrote ${shownName(fleet.lockFile)}. No node was changed.`
      : "The lock file is up to date.",
  );
  output.document({ nodes: plan.nodes.map(nodeDocument), lockChanges: plan.lockChanges });
  return anyUnreachable(plan) ? 1 : 0;
}
