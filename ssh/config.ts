import { readFileSync } from "node:fs";
import { type Directive, settingsFor } from "./config-file";
import { expand, expandHome, expandPath, localUser, pathTokens } from "./config-tokens";
import { SshError, type Target } from "./connection";

/** A target with the ssh config and the defaults applied. */
export interface ResolvedTarget {
  host: string;
  port: number;
  user: string;
  /** The keys that the target and the config name. */
  identityFiles: string[];
  /** OpenSSH's usual key files, when no key is named. */
  defaultIdentityFiles: string[];
  identitiesOnly: boolean;
  agentSocket?: string;
  /** A new host key is recorded in the first. */
  knownHostsFiles: string[];
  globalKnownHostsFiles: string[];
  hashKnownHosts: boolean;
  hostKeyAlias?: string;
  /** The last hop before this host. It may have a jump host of its own. */
  jump?: ResolvedTarget;
  proxyCommand?: string;
  connectSeconds: number;
  connectAttempts: number;
  aliveSeconds: number;
  aliveCount: number;
  /** The places of `Match exec` lines, and the like, that were taken as not matching. */
  undecided: string[];
}

const MAX_JUMPS = 10;
const DEFAULT_KEYS = ["~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"];

/** Reads only files: it looks up no name and runs no command. Throws an `SshError` of kind `config`. */
export function resolveTarget(target: Target): ResolvedTarget {
  return resolve(target.host === "local" ? { ...target, sshConfig: "/dev/null" } : target, 0);
}

/** A key that the target itself names must be there. One from the ssh config may be missing, as in OpenSSH. */
export function requireKeyFile(
  { host, identityFiles: [own] }: ResolvedTarget,
  target: Partial<Target>,
): void {
  if (target.identityFile === undefined || own === undefined) return;
  try {
    if (readFileSync(own).length > 0) return;
  } catch {
    // The same fix serves.
  }
  throw new SshError("config", `${host}: cannot read the key ${own}. Correct \`identityFile\`.`);
}

function wholeNumber(text: string, least: number, most: number, what: string): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new SshError(
    "config",
    `${what} must be a number from ${least} to ${most}, not ${JSON.stringify(text)}.`,
  );
}

function isNone(value: string): boolean {
  return value.toLowerCase() === "none";
}

function parseHop(hop: string, place: string): Target {
  const [, user, bracketed, plain, port] =
    /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[([^\]]+)\]|([^:@[\]]+))(?::(\d+))?$/.exec(hop) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined) {
    throw new SshError("config", `${place}: ProxyJump takes [user@]host[:port], not ${JSON.stringify(hop)}.`);
  }
  return {
    host,
    user,
    port: port === undefined ? undefined : wholeNumber(port, 1, 65535, `${place}: a port`),
  };
}

function resolve(target: Target, depth: number, via?: ResolvedTarget): ResolvedTarget {
  const alias = target.host;
  if (!/^[^\s\p{Cc},*?!|#@-][^\s\p{Cc},*?@]*$/u.test(alias)) {
    throw new SshError(
      "config",
      `${JSON.stringify(alias)} is not a host. Give a name, an address or an alias.`,
    );
  }
  const { directives, undecided } = settingsFor(target);
  const find = (...keywords: string[]): Directive | undefined =>
    directives.find((it) => keywords.includes(it.keyword));
  const text = (keyword: string): string | undefined => find(keyword)?.values[0];
  const flag = (keyword: string): boolean => /^(yes|true)$/i.test(text(keyword) ?? "");
  const positive = (keyword: string): number | undefined => {
    const [, count, unit] = /^(\d+)([sm]?)$/i.exec(text(keyword) ?? "") ?? [];
    return Number(count) * (unit?.toLowerCase() === "m" ? 60 : 1) || undefined;
  };

  const named = find("hostname");
  const host = (named ? expand(named.values.join(" "), { h: alias }, named.place) : alias).toLowerCase();
  const user = target.user ?? text("user") ?? localUser();
  const portPlace = target.port === undefined ? find("port")?.place : alias;
  const port = wholeNumber(String(target.port ?? text("port") ?? 22), 1, 65535, `${portPlace}: the port`);
  const hostKeyAlias = text("hostkeyalias")?.toLowerCase();
  const proxyTokens = { h: host, n: alias, p: String(port), r: user, k: hostKeyAlias ?? alias };
  const tokens = pathTokens(proxyTokens);
  const paths = ({ values, place }: Directive): string[] =>
    values.filter((it) => !isNone(it)).map((it) => expandPath(it, tokens, place));
  const files = (keyword: string, defaults: string[]): string[] => {
    const directive = find(keyword);
    return directive ? paths(directive) : defaults.map(expandHome);
  };

  let jump = via;
  let proxyCommand: string | undefined;
  const proxy = via ? undefined : find("proxyjump", "proxycommand");
  const proxyText = proxy?.values[0] ?? "none";
  if (proxy?.keyword === "proxycommand" && !isNone(proxyText)) {
    if (Object.values(proxyTokens).some((it) => /^-|[^\w.:@%+-]/.test(it))) {
      const fix = "Use a host and a user without shell characters, or ProxyJump.";
      throw new SshError("config", `${proxy.place}: ${user}@${alias} is not safe in a ProxyCommand. ${fix}`);
    }
    proxyCommand = expand(proxyText, proxyTokens, proxy.place);
  } else if (proxy && !isNone(proxyText)) {
    if (depth >= MAX_JUMPS) {
      const fix = "Give the jump host `ProxyJump none`, above that line.";
      throw new SshError("config", `${proxy.place}: ProxyJump goes round in a circle at ${alias}. ${fix}`);
    }
    const { sshConfig, knownHosts } = target;
    for (const hop of expand(proxyText, proxyTokens, proxy.place).split(",")) {
      jump = resolve({ ...parseHop(hop, proxy.place), sshConfig, knownHosts }, depth + 1, jump);
    }
  }

  const configuredKeys = directives.filter((it) => it.keyword === "identityfile");
  const ownKeys = target.identityFile === undefined ? [] : [expandHome(target.identityFile)];
  const namesKey = configuredKeys.length + ownKeys.length > 0 || target.privateKey !== undefined;
  const agentVariable = /^(?:\$(\w+)|(SSH_AUTH_SOCK))$/.exec(text("identityagent") ?? "SSH_AUTH_SOCK");
  return {
    host,
    port,
    user,
    identityFiles: [...new Set([...ownKeys, ...configuredKeys.flatMap(paths)])],
    defaultIdentityFiles: namesKey ? [] : DEFAULT_KEYS.map(expandHome),
    identitiesOnly: flag("identitiesonly"),
    agentSocket: agentVariable
      ? process.env[agentVariable[1] ?? "SSH_AUTH_SOCK"] || undefined
      : files("identityagent", [])[0],
    knownHostsFiles:
      target.knownHosts === undefined
        ? files("userknownhostsfile", ["~/.ssh/known_hosts", "~/.ssh/known_hosts2"])
        : [expandHome(target.knownHosts)],
    globalKnownHostsFiles: files("globalknownhostsfile", ["/etc/ssh/ssh_known_hosts"]),
    hashKnownHosts: flag("hashknownhosts"),
    hostKeyAlias,
    jump,
    proxyCommand,
    connectSeconds: positive("connecttimeout") ?? 15,
    connectAttempts: positive("connectionattempts") ?? 3,
    // Long intervals suit an idle terminal. A rollout should not wait minutes on a dead link.
    aliveSeconds: Math.min(positive("serveraliveinterval") ?? 5, 5),
    aliveCount: (positive("serveraliveinterval") ?? 5) < 5 ? (positive("serveralivecountmax") ?? 6) : 6,
    undecided,
  };
}

/** How messages name a login. */
export function loginName({ user, host, port }: ResolvedTarget): string {
  return port === 22 ? `${user}@${host}` : `${user}@${host.includes(":") ? `[${host}]` : host}:${port}`;
}
