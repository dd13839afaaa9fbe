import { isIP } from "node:net";
import { nodeNameFor, whyNotHost, whyNotUser } from "../input/names";
import { explain, quoted, refuse } from "../input/problems";
import type { NodeInput } from "./node-input";
import { expandRanges } from "./ranges";

/** A machine named on the command line. */
export interface NamedHost {
  /** The node's name: its host, with the port where only that tells two apart. */
  name: string;
  login: { host: string; port?: number; user?: string };
}

function logins(argument: string): NamedHost["login"][] {
  if (/^(\.{0,2}|~)\//.test(argument)) {
    const fix = "A fleet file goes with --fleet, and a list of hosts with `audit --hosts`.";
    throw refuse([explain(`${quoted(argument)} is not a host. It is the path of a file.`, fix)]);
  }
  const text = argument.replace(/^ssh:\/\/(.*?)\/?$/, "$1");
  const at = text.lastIndexOf("@");
  const user = at < 0 ? undefined : text.slice(0, at);
  const address = text.slice(at + 1);
  if (user?.includes(":")) {
    throw refuse([
      explain(
        "A host is given with a password.",
        "Leave it out, and set GPUNODE_PASSWORD in the environment.",
      ),
    ]);
  }
  const [, pattern = address, digits] = (isIP(address) ? null : /^(.*):(\d+)$/.exec(address)) ?? [];
  const bare = pattern.replace(/^\[(.*)\]$/, "$1");
  const hosts = isIP(bare) === 6 ? [bare] : expandRanges(pattern);
  const fix = "Write [user@]host[:port], a range such as gpu[01-08], or local.";
  const badHost = hosts.map(whyNotHost).find(Boolean);
  if (badHost) throw refuse([explain(`${quoted(argument)} is not a host. ${badHost}`, fix)]);
  const badUser = user !== undefined && whyNotUser(user);
  if (badUser)
    throw refuse([
      explain(`The part of ${quoted(argument)} before the @ is not a user name. ${badUser}`, fix),
    ]);
  return hosts.map((host) => ({ host, port: digits === undefined ? undefined : Number(digits), user }));
}

/** Reads `[user@]host[:port]` arguments, whose host may be a range, `[an IPv6 address]` or `local`. */
export function namedHosts(args: string[]): NamedHost[] {
  const all = args.flatMap(logins);
  const counts = new Map<string, number>();
  for (const { host } of all) counts.set(host, (counts.get(host) ?? 0) + 1);
  const names = new Set<string>();
  return all.map((login) => {
    const { host, port } = login;
    const plain = nodeNameFor(host);
    const name = counts.get(host) === 1 || port === undefined ? plain : `${plain}-${port}`;
    if (names.has(name))
      throw refuse([explain(`${quoted(host)} is named twice.`, "Name each machine once.")]);
    names.add(name);
    return { name, login };
  });
}

export function loginInput({ name, login }: NamedHost): NodeInput {
  return { ...login, host: login.host === name && name !== "local" ? undefined : login.host };
}
