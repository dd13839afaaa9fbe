import { checkIgnores } from "../audit/ignores";
import type { FleetNode } from "../fleet/fleet";
import { limitMatcher } from "../fleet/limit";
import { loadFleet } from "../fleet/load";
import { readLock } from "../fleet/lock-file";
import { refuse } from "../fleet/problems";
import { shownName } from "../fleet/text-file";
import { refuseSameAddress } from "../plan/same-address";
import { resolveTarget } from "../ssh/config";
import { SshError } from "../ssh/connection";
import { createOutput, table } from "./output";

export interface Flags {
  fleet: string;
  limit?: string;
  json?: boolean;
}

type Part = { from: "none" } | { from: string; version: string };

function versionOf(part: Part): string {
  return "version" in part ? part.version : part.from;
}

/** The version, and its origin where the version alone would mislead. */
function cell(part: Part, usual: string): string {
  if (!("version" in part) || part.from === usual) return versionOf(part);
  return part.version === "auto" ? part.from : `${part.version} (${part.from})`;
}

function withLogins(nodes: FleetNode[]): (FleetNode & { host: string; port: number; user: string })[] {
  const problems = new Map<string, string>();
  const resolved = nodes.flatMap((node) => {
    try {
      const { host, port, user } = resolveTarget(node.address);
      return [{ ...node, host, port, user }];
    } catch (error) {
      if (!(error instanceof SshError)) throw error;
      // One fault in the ssh config meets every node.
      if (!problems.has(error.message))
        problems.set(error.message, `${node.places.node}  ${node.name}: ${error.message}`);
      return [];
    }
  });
  if (problems.size > 0) throw refuse([...problems.values()]);
  return resolved;
}

export async function run(_args: string[], flags: Flags): Promise<number> {
  const output = createOutput(flags);
  const fleet = loadFleet(flags.fleet);
  checkIgnores(fleet.nodes);
  readLock(fleet.lockFile);
  const includes = limitMatcher(flags.limit, fleet.nodes);
  const nodes = withLogins(fleet.nodes.filter((node) => includes(node.name)));
  refuseSameAddress(fleet.nodes);

  const rows = nodes.map(({ name, group, host, port, user, hold, settings }) => [
    name,
    host === "local" ? host : `${user}@${host.includes(":") ? `[${host}]` : host}:${port}`,
    settings.driver.version,
    cell(settings.cuda, "repository"),
    cell(settings.cudnn, "repository"),
    cell(settings.openblas, "source"),
    [
      group && `group ${group}`,
      settings.framework,
      settings.nccl && `NCCL ${settings.nccl}`,
      ...settings.apps.map((app) => app.name),
      hold && `held: ${hold}`,
    ]
      .filter(Boolean)
      .join(", "),
  ]);
  if (!flags.json) output.say(table([["NODE", "LOGIN", "DRIVER", "CUDA", "CUDNN", "OPENBLAS"], ...rows]));
  const count = fleet.nodes.length;
  output.say(`${shownName(fleet.file)} is valid: ${count} ${count === 1 ? "node" : "nodes"}.`);
  output.document({
    nodes: nodes.map(({ name, group, host, port, user, hold, settings, commands, ignores }) => ({
      name,
      host,
      port,
      user,
      cuda: versionOf(settings.cuda),
      cudnn: versionOf(settings.cudnn),
      openblas: settings.openblas.from === "distribution" ? "distribution" : versionOf(settings.openblas),
      driver: settings.driver.version,
      nccl: settings.nccl ?? "none",
      apps: settings.apps.map((app) => app.name),
      framework: settings.framework,
      group,
      hold,
      commands,
      ignores,
      settings,
    })),
  });
  return 0;
}
