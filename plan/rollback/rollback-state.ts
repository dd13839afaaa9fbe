// Reads each node's history, and decides which generation a rollback returns it to.
import type { FleetEditor } from "../../fleet/edit";
import type { Lock } from "../../fleet/lock";
import { explain } from "../../input/problems";
import type { Facts } from "../../model/facts/facts";
import { damagedParts } from "../../model/facts/generations";
import { installedDriver } from "../../model/facts/gpus";
import type { Typed } from "../../model/typed";
import { arrival } from "../../node/history/events";
import { readHistory } from "../../node/history/read";
import { probe } from "../../node/probe";
import { unfinishedChange } from "../../recipes/driver/change";
import { recentGenerations } from "../../recipes/generation/recent";
import type { Pin, Pins } from "../../recipes/pins";
import type { RequestedVersions } from "../../recipes/restore";
import { cudaOf } from "../../recipes/stack";
import { pinsOf } from "../../recipes/stored-pins";
import { isNodeFailure } from "../../ssh/connection";
import type { Pool } from "../../ssh/pool";
import { groupedBy } from "../../system/grouped";
import { shellWord } from "../../system/shell-word";
import { hasNotStarted } from "../guards/staleness";
import { isLocked, lockPins, transitionOf } from "../guards/transitions";
import { type PendingPlan, type PlannedNode, refusePlan } from "../plan";
import { driverBefore, driverChangeSince, generationHistory } from "./generation-history";
import { lastChangedDrivers, type Position, undoLastChange } from "./last-change";
import { restoredValues } from "./restore-settings";

export interface RollbackStateOptions {
  pool: Pool;
  editor: FleetEditor;
  lock: Lock;
}

export interface Destination {
  node: PlannedNode;
  facts: Facts;
  generation: string;
  /** The pins of the generation, and of the driver that the node keeps. */
  pins: Pins;
  requested?: RequestedVersions;
}

export interface RollbackState {
  destinations: Destination[];
  /** The nodes that the rollback leaves alone, and why. */
  left: PendingPlan[];
  /** The drivers that changed during or after the change to undo. A rollback does not restore them. */
  keptDrivers: { name: string; driver: string; before: string }[];
}

interface Seen extends Position {
  node: PlannedNode;
  facts: Facts;
  driver?: Pin<"driver">;
  formerDriver?: string;
}

function areLocked(lock: Lock, { apps, ...parts }: Pins): boolean {
  return (
    Object.entries(parts).every(([part, pin]) => !pin || isLocked(lock, part as keyof typeof parts, pin)) &&
    apps.every((pin) => isLocked(lock, "apps", pin))
  );
}

/** Compares the node with what the fleet file and the lock request. */
function compareWithLock(
  { name, settings }: PlannedNode,
  facts: Facts,
  pins: Pins | undefined,
  { lock, editor }: RollbackStateOptions,
): Pick<Position, "awaits" | "lags"> {
  const transition = transitionOf(lock, name);
  const hasArrived =
    transition?.to === facts.current && [undefined, installedDriver(facts)].includes(transition?.driver);
  if (transition && hasNotStarted(transition, facts) && !hasArrived) return { awaits: transition };
  if (!pins) return {};
  const isDropped = !areLocked(lock, pins);
  // A lock without `moves` shows a transition only by no longer pinning what the node runs. But if a newer lock changed
  // the node, then this lock is out of date.
  if (isDropped && !lock.moves && !arrival(facts)?.from && lockPins(lock, "cuda").length > 0)
    return { awaits: {} };
  const typed = (key: string): Typed | undefined => editor.typed(name, key).value;
  const edits = restoredValues({ settings, typed, pins, exact: new Set(), lock });
  return { lags: isDropped || Object.keys(edits).length > 0 };
}

async function look(node: PlannedNode, options: RollbackStateOptions): Promise<Seen | PendingPlan> {
  const { pool, lock } = options;
  if (node.hold !== undefined) return { status: "held", node, reason: node.hold };
  try {
    const connection = pool.get(node.address);
    const [facts, { events, switchedAt }] = await Promise.all([probe(connection), readHistory(connection)]);
    if (facts.current === undefined) return { status: "skipped", node, reason: "it has no generation yet" };
    const history = generationHistory(facts.current, events, recentGenerations(facts));
    const current = {
      at: arrival(facts) ? undefined : switchedAt,
      generation: facts.current,
      ...history.at(-1),
    };
    const drivers = [...events.flatMap((it) => it.driverPin ?? []).reverse(), ...lockPins(lock, "driver")];
    const driver = drivers.find(
      ({ version, modules }) =>
        version === installedDriver(facts) && modules === (facts.driver.modules ?? modules),
    );
    const comparison = compareWithLock(node, facts, pinsOf(facts, facts.current), options);
    const newDriver = driverChangeSince(events, facts.current, installedDriver(facts));
    const formerDriver = driverBefore(events, installedDriver(facts), current.at);
    return {
      name: node.name,
      node,
      facts,
      current,
      previous: history.at(-2),
      driver,
      newDriver,
      formerDriver,
      ...comparison,
    };
  } catch (error) {
    if (!isNodeFailure(error)) throw error;
    return { status: "unreachable", node, reason: error.message };
  }
}

function problemOf(facts: Facts, generation: string, pins: Pins | undefined): string | undefined {
  if (!facts.generations[generation]) return "is no longer on the node, which keeps only `keep` generations";
  if (!pins) return "has no manifest that can be read";
  const damaged = damagedParts(facts, generation);
  return damaged.length > 0
    ? `is damaged: files of its ${damaged.join(" and ")} are missing or changed`
    : undefined;
}

export function cannotReturn({ places, name }: PlannedNode, generation: string, problem: string): string {
  return (
    `${places.node}  ${name}: ${generation} ${problem}.\n` +
    `  A rollback downloads and builds nothing. \`gpunode upgrade --cuda ${cudaOf(generation)}\` installs that CUDA again,\n` +
    "  and --limit leaves a node out."
  );
}

function driverOnly({ node, facts, newDriver }: Seen): string {
  return `${node.places.driver ?? node.places.node}  ${node.name}: The last change was of the driver alone, from ${newDriver?.from} to ${installedDriver(facts)}.`;
}

/** If only the driver changed last, the administrator does not expect a rollback to an older CUDA. */
function refuseDriverChange(seen: Seen[]): void {
  const changed = lastChangedDrivers(seen);
  if (!changed[0]) return;
  throw refusePlan([
    ...changed.map(driverOnly),
    ...groupedBy(changed, (it) => String(it.newDriver?.from)).map((alike) => {
      const limit = shellWord(alike.map(({ node }) => node.name).join(","));
      return `  A rollback changes no driver. To go back, run \`gpunode upgrade --driver ${alike[0].newDriver?.from} --replace-driver --limit ${limit}\`.`;
    }),
    "  For an earlier CUDA, run `gpunode upgrade --cuda VERSION`.",
  ]);
}

/** `nodes` are those within the limit. It changes nothing. */
export async function readRollbackState(
  nodes: PlannedNode[],
  options: RollbackStateOptions,
): Promise<RollbackState> {
  const looks = await Promise.all(nodes.map((node) => look(node, options)));
  const seen = looks.filter((it): it is Seen => !("status" in it));
  refuseDriverChange(seen);
  const entries = undoLastChange(seen);
  const keptDrivers = seen.flatMap(({ name, facts, formerDriver: before }) => {
    const driver = installedDriver(facts);
    return entries.has(name) && driver && before ? [{ name, driver, before }] : [];
  });
  const result: RollbackState = { destinations: [], left: looks.filter((it) => "status" in it), keptDrivers };
  const problems: string[] = [];
  for (const { node, facts, current, previous, driver } of seen) {
    const entry = entries.get(node.name);
    if (!entry) {
      const why = previous
        ? "the change to undo did not affect it"
        : "it has no earlier generation to go back to";
      result.left.push({ status: "skipped", node, reason: `stays on ${current.generation}: ${why}` });
      continue;
    }
    const { generation, requested } = entry;
    const pins = pinsOf(facts, generation);
    const problem = problemOf(facts, generation, pins);
    if (unfinishedChange(facts)) {
      const cause = `${node.places.node}  ${node.name}: Its driver change is unfinished.`;
      problems.push(
        explain(cause, `Finish or undo it first, with \`gpunode up --limit ${shellWord(node.name)}\`.`),
      );
    } else if (problem) problems.push(cannotReturn(node, generation, problem));
    else if (pins)
      result.destinations.push({ node, facts, generation, requested, pins: { ...pins, driver } });
  }
  if (problems.length > 0) throw refusePlan(problems);
  return result;
}
