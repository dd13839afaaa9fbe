// A plan, for people and for programs.
import type { Rollout } from "../../fleet/schema/rollout";
import { describeDifference } from "../../model/difference";
import { installedDriver } from "../../model/facts/gpus";
import {
  type Download,
  downloadTotal,
  type FleetPlan,
  type LockChange,
  type NodePlan,
  type ReadyPlan,
} from "../../plan/plan";
import { hasWork } from "../../plan/plan-fleet";
import { batchTitle, rolloutOf, type RolloutPlan } from "../../plan/rollout";
import { libraries } from "../../recipes";
import { titleOf } from "../../recipes/apps/kinds";
import { partOf, versionOf } from "../../recipes/pins";
import { generationId } from "../../recipes/stack";
import { formatBytes } from "../../system/format-bytes";
import { shellWord } from "../../system/shell-word";
import { actions } from "./plan-actions";

export function indent(text: string): string {
  return text.replace(/^/gm, "  ");
}

export function stackSummary({ stack, facts }: ReadyPlan): string {
  const driver = `driver ${stack.driver?.version ?? `${installedDriver(facts) ?? "not loaded"} (left alone)`}`;
  if (stack.driverOnly) return driver;
  const { cuda, openblas } = stack;
  return [
    cuda ? `CUDA ${cuda.version}` : "no toolkit",
    ...libraries.map(
      ({ name, title }) => partOf(stack, name) !== undefined && `${title} ${versionOf(partOf(stack, name))}`,
    ),
    ...(stack.apps ?? []).map(titleOf),
    openblas && `OpenBLAS ${openblas.version}`,
    driver,
  ]
    .filter(Boolean)
    .join(", ");
}

/** Whether `up` would do anything on the node. */
export function isDue(plan: NodePlan): boolean {
  return hasWork(plan) || (plan.status === "ready" && Boolean(plan.commands?.length));
}

export function planStatus(plan: NodePlan): string {
  return plan.status !== "ready" ? plan.status : isDue(plan) ? "differs" : "up-to-date";
}

function downloadLines(downloads: Download[]): string[] {
  if (downloads.length === 0) return [];
  const { bytes, isLowerBound } = downloadTotal(downloads);
  const bound = isLowerBound ? "at least " : "";
  const items = downloads.map(({ name, version }) => `${name}=${version}`).sort();
  const wrapped = items.join(" ").match(/\S.{0,100}(?=\s|$)|\S+/g) ?? [];
  return [`download ${bound}${formatBytes(bytes)}:`, ...wrapped.map(indent)];
}

/** `told` has, by its text, the first node whose work was shown. */
function nodeText(plan: NodePlan, told: Map<string, string>): string {
  const { name } = plan.node;
  if (plan.status !== "ready") return `${name}: ${plan.status}: ${plan.reason}`;
  const { differences, facts, stack, warnings, downloads } = plan;
  // On a node that runs this generation already, what differs is drift, and worth naming.
  const drift = facts.current === generationId(stack) ? [...differences.stage, ...differences.switch] : [];
  const work = isDue(plan)
    ? [
        ...drift.map((it) => `~ ${describeDifference(it)}`),
        ...actions(plan).map((it) => `+ ${it}`),
        ...downloadLines(downloads),
      ]
    : [];
  const twin = told.get(work.join("\n"));
  if (work.length > 0 && twin === undefined) told.set(work.join("\n"), name);
  const lines = [
    ...warnings.map((it) => `warning: ${it}`),
    ...(twin ? [`+ the same steps as ${twin}`] : work),
  ];
  return [`${name}: ${stackSummary(plan)}${isDue(plan) ? "" : ": up to date"}`, ...lines.map(indent)].join(
    "\n",
  );
}

export function lockChangeText({ target, part, wish, from, to }: LockChange): string {
  // The same version may stay locked for another request, so it is the request that is no longer used.
  if (to === undefined) return `${target}: ${part}: the entry for \`${wish}\` is dropped`;
  if (from === to) return `${target}: ${part} stays ${to}, in a new entry for \`${wish}\``;
  return `${target}: ${part} ${from === undefined ? to : `${from} -> ${to}`}`;
}

function unmanagedText(name: string): string {
  return (
    `${name} is no longer managed, since it has left the fleet file. Its pins remain, with all that gpunode installed.\n` +
    `  To remove them, put it back and run \`gpunode destroy --limit ${shellWord(name)}\`.`
  );
}

function rolloutLines(plan: RolloutPlan): string[] {
  const { batches, unreachable, tolerance } = plan;
  if (batches.length === 0) return [];
  const verdict = unreachable.length > tolerance ? ", so no node will switch" : "";
  return [
    "Rollout: all are staged first, then switch in this order. A failure stops the rest.",
    ...batches.map((_, index) => indent(batchTitle(plan, index))),
    ...(unreachable.length > 0
      ? [indent(`out of reach: ${unreachable.length}, with ${tolerance} tolerated${verdict}`)]
      : []),
  ];
}

export function planText({ nodes, lockChanges, unmanaged = [] }: FleetPlan, rollout: Rollout): string {
  const shown = nodes.filter(({ status }) => status !== "skipped");
  const told = new Map<string, string>();
  return [
    ...shown.map((it) => nodeText(it, told)),
    ...unmanaged.map(unmanagedText),
    ...(nodes.length > 1 ? rolloutLines(rolloutOf(nodes, rollout)) : []),
    ...lockChanges.map((it) => `to lock: ${lockChangeText(it)}`),
  ].join("\n");
}

export function nodeDocument(plan: NodePlan): object {
  const { name } = plan.node;
  if (plan.status !== "ready") return { name, status: plan.status, message: plan.reason };
  const { stack, facts, differences, downloads, warnings } = plan;
  return {
    name,
    status: planStatus(plan),
    generation: generationId(stack),
    cuda: stack.cuda?.version ?? null,
    ...Object.fromEntries(libraries.map(({ name }) => [name, versionOf(partOf(stack, name)) ?? null])),
    apps: (stack.apps ?? []).map(({ name }) => name),
    openblas: stack.openblas?.version ?? null,
    driver: stack.driver?.version ?? facts.driver.loaded ?? null,
    gencode: stack.gencode,
    differences: [...differences.stage, ...differences.switch],
    commands: plan.commands,
    downloads,
    downloadBytes: downloadTotal(downloads).bytes,
    warnings,
  };
}
