// What an audit's checks for trouble ahead say of a lab node.
import { healthChecks } from "../../audit/checks/health";
import { probeForAudit } from "../../audit/probe";
import type { Finding, Unknown } from "../../model/finding";
import type { Pool } from "../../ssh/pool";
import type { LabNode } from "./node";

export async function troubleOn(
  pool: Pool,
  node: LabNode,
  user = "alice",
  timeoutMs = 60_000,
): Promise<(Finding | Unknown)[]> {
  const examined = await probeForAudit(pool.get({ ...node.target, user }), { toolkitPaths: [], timeoutMs });
  if ("code" in examined) return [examined];
  return healthChecks.flatMap((check) => check({ ...examined, name: node.name }));
}

/** Such as `error xid-event` or `unknown ecc`. */
export function labelsOf(results: (Finding | Unknown)[]): string[] {
  return results.map((it) => ("code" in it ? `${it.severity} ${it.code}` : `unknown ${it.check}`));
}

export async function asRoot(node: LabNode, script: string, args: string[] = []): Promise<string> {
  const { code, stdout, stderr } = await node.root(`set -e\n${script}`, args);
  if (code !== 0) throw new Error(`${script}\n${stdout}${stderr}`);
  return stdout;
}
