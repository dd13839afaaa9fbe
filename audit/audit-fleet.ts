import type { Lock } from "../fleet/lock";
import type { PlannedNode } from "../plan/plan";
import { toolkitPaths } from "../recipes/settings";
import { SshError } from "../ssh/connection";
import type { Pool } from "../ssh/pool";
import type { Audit, NodeAudit, Status } from "./audit";
import type { Subject } from "./check";
import { checkDrift } from "./checks/drift";
import { troubleChecks } from "./checks/trouble";
import { examine } from "./examine";
import { bySeverity, type Finding, isFinding, type Unknown } from "./finding";
import { applyIgnores } from "./ignores";
import { oddOnesOut, type Peer } from "./peers";
import { runsOf } from "./runs";
import { faultFinding } from "./unread";
import { wantedBy, type WantedOf } from "./wanted";

export interface AuditOptions {
  pool: Pool;
  /** Absent for hosts that are in no fleet file. */
  lock?: Lock;
  /** For each node. Default: 45 000. */
  timeoutMs?: number;
  /** Whether to start a login shell, which runs the user's startup files. Default: true. */
  loginShell?: boolean;
}

/** A node that has been read and checked by itself. Its facts are dropped, so that a large fleet stays small. */
interface Checked extends Pick<NodeAudit, "os" | "runs" | "findings" | "unknown"> {
  node: PlannedNode;
  /** Absent when it could not be read. */
  peer?: Peer;
}

async function checkNode(
  node: PlannedNode,
  wantedOf: WantedOf | undefined,
  { pool, timeoutMs = 45_000, loginShell }: AuditOptions,
): Promise<Checked> {
  const { name, address, settings } = node;
  const examined = await examine(pool.get(address), {
    toolkitPaths: toolkitPaths(settings),
    timeoutMs,
    loginShell,
  });
  if ("code" in examined) return { node, runs: {}, findings: [examined], unknown: [] };

  const { os, gpus } = examined.facts;
  const wanted = await wantedOf?.(node, examined.facts);
  const subject: Subject = { ...examined, name, settings: wantedOf && settings, stack: wanted?.stack };
  const troubles = troubleChecks.flatMap((check) => check(subject));
  const results = [...checkDrift(subject, troubles.filter(isFinding)), ...troubles];
  const findings = [...examined.findings, ...(wanted?.findings ?? []), ...results.filter(isFinding)];
  const unknown = results.filter((it): it is Unknown => !isFinding(it));
  const runs = runsOf(subject);
  // Nodes that the fleet file tells apart are meant to differ.
  const kind = JSON.stringify([settings.driver, settings.cuda, settings.cudnn, settings.framework]);
  return { node, os, runs, findings, unknown, peer: { name, kind, os, gpus, runs, unknown } };
}

/** One node's odd answer must not cost the report on all the others. */
function unchecked(node: PlannedNode, error: unknown): Checked {
  if (error instanceof SshError && error.kind === "config") throw error;
  return { node, runs: {}, findings: [faultFinding(error)], unknown: [] };
}

function statusOf({ peer, unknown }: Checked, findings: Finding[]): Status {
  if (!peer) return "unreachable";
  if (findings.length > 0) return "findings";
  return unknown.length > 0 ? "unknown" : "clean";
}

/** Reads every node once, all at the same time. It changes no node and no file. */
export async function auditFleet(nodes: PlannedNode[], options: AuditOptions): Promise<Audit> {
  const began = new Date();
  const { lock } = options;
  const wantedOf = lock && wantedBy(lock);
  const checked = await Promise.all(
    nodes.map((node) => checkNode(node, wantedOf, options).catch((error: unknown) => unchecked(node, error))),
  );
  const basis = Object.keys(lock?.targets ?? {}).length > 0 ? "lock" : "peers";
  const odd = oddOnesOut(basis === "peers" ? checked.flatMap((it) => it.peer ?? []) : []);
  return {
    format: 1,
    at: began.toISOString(),
    basis,
    nodes: checked.map((it): NodeAudit => {
      const { name, group, hold, ignores = [] } = it.node;
      const all = [...it.findings, ...(odd.get(name) ?? [])].sort(bySeverity);
      const { findings, ignored } = applyIgnores(all, ignores, began);
      const { os, runs, unknown } = it;
      return { name, group, hold, status: statusOf(it, findings), os, runs, findings, ignored, unknown };
    }),
  };
}
