// Hosts, groups and variables, as Ansible puts them together.
import { explain, FleetError, refuse } from "../../input/problems";
import { namedHosts } from "../host-argument";
import { MAX_NODES } from "../ranges";
import { ansibleRanges } from "./ranges";

/** A host is named once for each of its groups. */
const MAX_MENTIONS = 100_000;

export type Variables = Record<string, unknown>;

export interface Host {
  name: string;
  /** As the inventory writes it, which is what Ansible calls it. */
  written: string;
  /** Where it was first named. */
  location: string;
  variables: Variables;
  /** Those that name it themselves. */
  groups: Set<string>;
}

interface Group {
  variables: Variables;
  parents: Set<string>;
}

/** Runs `read`, and puts the source location before any error message. */
export function at<T>(location: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof FleetError)) throw error;
    throw refuse([`${location}  ${error.message.replace(/\n {2}Nothing was changed\.$/, "")}`]);
  }
}

export class Inventory {
  readonly hosts = new Map<string, Host>();
  private readonly groups = new Map<string, Group>();
  private readonly depths = new Map<string, number>();

  /** Whether Ansible printed it, and so has put in what group_vars and host_vars hold. */
  isListing = false;

  private mentions = 0;

  group(name: string): Group {
    const group = this.groups.get(name) ?? { variables: {}, parents: new Set() };
    this.groups.set(name, group);
    return group;
  }

  /** `pattern` is `[user@]host[:port]`, with ranges in Ansible's notation or Slurm's. */
  add(pattern: string, group: string, variables: Variables, location: string): void {
    for (const { name: plain, login } of at(location, () => namedHosts(ansibleRanges(pattern)))) {
      // To Ansible a second port would replace the first. In a list of tunnels it is another machine.
      const port = this.hosts.get(plain)?.variables.ansible_port;
      const isOther = port !== undefined && login.port !== undefined && Number(port) !== login.port;
      const name = isOther ? `${plain}-${login.port}` : plain;
      const host = this.hosts.get(name) ?? {
        name,
        written: isOther ? name : login.host,
        location,
        variables: {},
        groups: new Set(),
      };
      const given = {
        ...(login.host !== name && { ansible_host: login.host }),
        ...(login.port !== undefined && { ansible_port: String(login.port) }),
        ...(login.user !== undefined && { ansible_user: login.user }),
      };
      host.variables = { ...host.variables, ...given, ...variables };
      host.groups.add(group);
      this.hosts.set(name, host);
      if (++this.mentions > MAX_MENTIONS)
        throw refuse([
          explain(`${location}  It names hosts more than ${MAX_MENTIONS} times.`, "Split the file."),
        ]);
      if (this.hosts.size > MAX_NODES)
        throw refuse([explain(`${location}  There are more than ${MAX_NODES} hosts.`, "Split the file.")]);
    }
  }

  /** Every group that holds a host, in the order in which their variables apply: the widest first. */
  groupsOf({ groups, location }: Host): string[] {
    const own = [...groups].filter((it) => it !== "all" && it !== "ungrouped");
    const all = new Set(["all", ...(own.length > 0 ? own : ["ungrouped"])]);
    for (const name of all) for (const parent of this.group(name).parents) all.add(parent);
    const depth = (name: string): number => this.depthOf(name, [], location);
    const priority = (name: string): number => Number(this.group(name).variables.ansible_group_priority ?? 1);
    return [...all].sort((a, b) => depth(a) - depth(b) || priority(a) - priority(b) || (a < b ? -1 : 1));
  }

  private depthOf(name: string, below: string[], location: string): number {
    if (name === "all") return 0;
    if (below.includes(name) || below.length > 100) {
      const cause = `${location}  This host's groups hold one another, or go more than 100 deep.`;
      throw refuse([explain(cause, "Check the `children` of its groups.")]);
    }
    const known = this.depths.get(name);
    if (known !== undefined) return known;
    const above = [...this.group(name).parents].map((it) => this.depthOf(it, [...below, name], location));
    const depth = Math.max(0, ...above) + 1;
    this.depths.set(name, depth);
    return depth;
  }
}
