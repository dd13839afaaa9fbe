import type { Fleet } from "../../fleet/fleet";
import { readLock } from "../../fleet/lock/file";
import { type PlannedNode, refusePlan } from "../../plan/plan";
import { planRollback } from "../../plan/rollback/plan-rollback";
import { readRollbackState, type RollbackState } from "../../plan/rollback/rollback-state";
import { groupedBy } from "../../system/grouped";
import { shellWord } from "../../system/shell-word";
import { close } from "../apply/closing";
import { progressOf } from "../apply/planning";
import { rollOut } from "../apply/roll-out";
import { openEditor, proposeEdit } from "../fleet/edit";
import { nodeDocument } from "../print/plan";
import { withSkipped } from "../print/tally";
import { type EngineFlags, includedNodes, nodesOf, openSession } from "../session";

export function driverCaveats(kept: RollbackState["keptDrivers"]): string[] {
  if (kept.length === 0) return ["A rollback changes no driver."];
  return groupedBy(kept, ({ driver, before }) => `${driver} ${before}`).map((alike) => {
    const [{ driver, before }] = alike;
    const names = alike.map(({ name }) => name);
    return (
      `The driver is not rolled back: it stays ${driver} on ${names.join(", ")}.\n` +
      `  To go back, run \`gpunode upgrade --driver ${before} --replace-driver --limit ${shellWord(names.join(","))}\`.`
    );
  });
}

export async function run(_args: string[], flags: EngineFlags): Promise<number> {
  const editor = openEditor(flags.fleet);
  const opened = openSession(flags, editor.fleet);
  const { pool, output } = opened;
  const lock = readLock(editor.fleet.lockFile);
  const nodes = includedNodes(opened);
  const found = await readRollbackState(nodes, { editor, lock, pool });
  if (found.destinations.length === 0) {
    const reasons = found.left.map(
      ({ node, status, reason }) => `${node.name}: ${status === "skipped" ? "" : `${status}: `}${reason}`,
    );
    if (found.left.every(({ status }) => status !== "unreachable"))
      throw refusePlan([...reasons, "There is nothing to roll back."]);
    output.say([...reasons, "No node that was reached can be rolled back. Nothing was changed."].join("\n"));
    const endings = found.left.map(({ node, status }) => ({ name: node.name, status }));
    return close(opened, flags, {
      endings: withSkipped(endings, opened.nodes),
      isGood: false,
      document: { nodes: found.left.map(nodeDocument), edit: [], lockChanges: [], written: false },
      next: "up",
    });
  }

  const planned = (fleet: Fleet): PlannedNode[] => nodesOf(fleet, flags);
  const options = { editor, lock, pool, progress: progressOf(opened), nodesOf: planned };
  const { text, fleet, plan } = await planRollback(found, options);
  const session = { ...opened, fleet, nodes: planned(fleet) };
  for (const { node, facts, generation } of found.destinations) {
    const isUnmoved = facts.current === generation;
    output.say(
      `${node.name}: ${isUnmoved ? `stays on ${generation}: the change to undo did not reach it` : `goes back from ${facts.current} to ${generation}`}`,
    );
  }
  for (const { node, status, reason } of found.left)
    if (status === "skipped") output.say(`${node.name}: ${reason}`);
  const { files, document } = proposeEdit(session, editor.text, text);
  return rollOut(session, flags, {
    command: "rollback",
    plan,
    files: files && { ...files, question: files.question ?? "Change the lock?" },
    caveats: driverCaveats(found.keptDrivers),
    document: { ...document, lockChanges: plan.lockChanges, keptDrivers: found.keptDrivers },
  });
}
