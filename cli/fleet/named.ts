// The nodes of a command that also works with no fleet file.
import path from "node:path";
import type { Fleet, FleetNode } from "../../fleet/fleet";
import { namedHosts } from "../../fleet/host-argument";
import { readInventory } from "../../fleet/inventory";
import { loadFleet } from "../../fleet/load";
import { nodeFromInput } from "../../fleet/node-input";
import { defaultRollout } from "../../fleet/schema/rollout";
import { explain, refuse } from "../../input/problems";
import { createOutput } from "../print/output";
import type { SessionFlags } from "../session";

export interface HostFlags extends SessionFlags {
  hosts?: string;
  inventory?: string;
  sshConfig?: string;
  knownHosts?: string;
}

export interface NamedFleet {
  fleet: Fleet;
  /** False for hosts that the command line or a list names: they have no settings and no lock. */
  hasFile: boolean;
}

/** The hosts on the command line, those of `--hosts`, or else the fleet file's nodes. */
export async function namedFleet(args: string[], flags: HostFlags): Promise<NamedFleet> {
  const { hosts, inventory, sshConfig, knownHosts } = flags;
  const ways = [
    args[0] && "hosts",
    hosts !== undefined && "--hosts",
    inventory !== undefined && "--inventory",
  ];
  const given = ways.filter(Boolean);
  if (given.length === 0 && sshConfig === undefined && knownHosts === undefined)
    return { fleet: loadFleet(flags.fleet), hasFile: true };
  if (given.length === 0) {
    const fix = "A fleet file has `sshConfig:` and `knownHosts:` for these.";
    throw refuse([explain("--ssh-config and --known-hosts go with hosts or --hosts.", fix)]);
  }
  if (flags.fleet !== "fleet.yaml") given.push("--fleet");
  if (given.length > 1) {
    const fix = "Give one of them. --limit picks nodes out of a file.";
    throw refuse([explain(`The nodes are named twice: by ${given.join(" and by ")}.`, fix)]);
  }
  const file = hosts ?? inventory;
  let nodes: FleetNode[];
  if (file === undefined) {
    nodes = namedHosts(args).map(({ name, login }) =>
      nodeFromInput(name, { ...login, sshConfig, knownHosts }, process.cwd()),
    );
  } else {
    const read = await readInventory(file, { sshConfig, knownHosts });
    read.warnings.forEach(createOutput(flags).note);
    nodes = read.nodes;
  }
  const fleet = { file: path.resolve(file ?? "."), lockFile: "", nodes, rollout: defaultRollout };
  return { fleet, hasFile: false };
}
