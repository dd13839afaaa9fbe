// Asks `ssh -G` what the ssh config says. gpunode does not interpret the config itself.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import pLimit from "p-limit";
import { tailLine } from "../../system/sanitise";
import { SshError, type Target } from "../connection";
import { environmentWithoutSecrets } from "../login/secrets";

/** A target with the ssh config and ssh's defaults applied. */
export interface ResolvedTarget {
  host: string;
  port: number;
  user: string;
  /** The host's name in known_hosts. */
  knownAs: string;
  knownHostsFiles: string[];
  /** The jump hosts, first hop first. */
  jumps: Target[];
  proxyCommand?: string;
  /** Where the user's own shared login would listen. */
  controlPath?: string;
  connectSeconds?: number;
  connectAttempts?: number;
  aliveSeconds?: number;
  aliveCount?: number;
}

/** The facts that are the same for all hosts of one ssh config. */
export interface Client {
  /** 902 for OpenSSH 9.2. */
  version: number;
  /** False only if no file of the config has such a word, so that no host needs an `ssh -G` to find out. */
  mentions(words: RegExp): boolean;
}

const LOOKUP_SECONDS = 120;
const lookups = pLimit(8);

export function expandHome(file: string): string {
  return file.replace(/^~(?=\/|$)/, () => homedir());
}

/** A file's name as the value of an option in which ssh expands `%`. */
export function fileOption(keyword: string, file: string): string {
  return `${keyword}="${expandHome(file).replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}

export function asOptions(settings: (string | false | undefined)[]): string[] {
  return settings.flatMap((it) => (it ? ["-o", it] : []));
}

/** The end of an ssh command line: what the target itself says, which beats the config, and the host. */
export function destination({ host, port, user, sshConfig, identityFile, knownHosts }: Target): string[] {
  // From 9.6 ssh refuses these itself. Before that, it would hand them to the shell of a ProxyCommand.
  if (/^$|^-|[\s\p{Cc}'`"$\\;&<>|(){},]/u.test(host)) {
    throw new SshError(
      "config",
      `${JSON.stringify(host)} is not a host. Give a name, an address or an alias.`,
    );
  }
  if (user !== undefined && /^$|^-|[\p{Cc}'`";&<>|(){}]|\s-|\\$/u.test(user)) {
    throw new SshError("config", `${host}: ${JSON.stringify(user)} is not a user name. Correct \`user\`.`);
  }
  return [
    ...(sshConfig === undefined ? [] : ["-F", expandHome(sshConfig)]),
    ...(port === undefined ? [] : ["-p", String(port)]),
    ...(user === undefined ? [] : ["-l", user]),
    ...asOptions([
      identityFile && fileOption("IdentityFile", identityFile),
      knownHosts && fileOption("UserKnownHostsFile", knownHosts),
    ]),
    "--",
    host,
  ];
}

/** ssh keeps the terminal, because a `Match exec` command may need it to renew a certificate. */
function printConfig(target: Target, flags: string[]): Promise<{ stdout: string; stderr: string }> {
  const args = ["-G", "-T", ...flags, ...destination(target)];
  const options = { env: environmentWithoutSecrets(), timeout: LOOKUP_SECONDS * 1000, maxBuffer: 2 ** 26 };
  const ask = (): ReturnType<typeof printConfig> =>
    new Promise((resolve, reject) => {
      execFile("ssh", args, options, (error, stdout, stderr) => {
        if (!error) return resolve({ stdout, stderr });
        if (error.code === "ENOENT") {
          return reject(new SshError("config", "There is no ssh on PATH. Install OpenSSH's client."));
        }
        const said = tailLine(stderr.replace(/^(debug\d: |OpenSSH_).*/gm, ""));
        const cause = error.killed ? `it did not end in ${LOOKUP_SECONDS} s` : `it said: "${said}"`;
        reject(
          /Could not resolve host/.test(said)
            ? new SshError("unreachable", `Cannot reach ${target.host}: ssh said: "${said}". Check the name.`)
            : new SshError(
                "config",
                `ssh cannot read its config for ${target.host}: ${cause}. Correct the config.`,
              ),
        );
      });
    });
  return lookups(ask);
}

function parseHop(hop: string, { sshConfig, knownHosts, acceptNewHostKey, passphrase }: Target): Target {
  const [, user, bracketed, plain, port] =
    /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[([^\]]+)\]|([^:@[\]]+))(?::(\d+))?$/.exec(hop) ?? [];
  const address = { host: bracketed ?? plain ?? hop, user, port: port ? Number(port) : undefined };
  return { ...address, sshConfig, knownHosts, acceptNewHostKey, passphrase };
}

/** Reads what `ssh -G` printed for this target. */
export function parseConfig(printed: string, target: Target): ResolvedTarget {
  const values = new Map(
    [...printed.matchAll(/^(\S+) (.*)$/gm)].map(([, keyword, value]) => [keyword, value]),
  );
  const text = (keyword: string): string | undefined =>
    values.get(keyword) === "none" ? undefined : values.get(keyword);
  const positive = (keyword: string): number | undefined => Number(text(keyword)) || undefined;
  const [host, port, user] = [
    values.get("hostname") ?? target.host,
    positive("port") ?? 22,
    values.get("user") ?? "",
  ];
  const alias = text("hostkeyalias");
  const tokens = { "%": "%", h: host, n: target.host, p: String(port), r: user, k: alias ?? target.host };
  const expanded = (keyword: string): string | undefined =>
    text(keyword)?.replace(/%([%hnprk])/g, (_, letter: keyof typeof tokens) => tokens[letter]);
  const files = (keyword: string): string[] =>
    text(keyword)
      ?.split(/ (?=[/~])/)
      .map(expandHome) ?? [];
  return {
    host,
    port,
    user,
    knownAs: alias ?? (port === 22 ? host : `[${host}]:${port}`),
    knownHostsFiles: [...files("userknownhostsfile"), ...files("globalknownhostsfile")],
    jumps:
      expanded("proxyjump")
        ?.split(",")
        .map((it) => parseHop(it, target)) ?? [],
    proxyCommand: expanded("proxycommand"),
    controlPath: text("controlpath"),
    connectSeconds: positive("connecttimeout"),
    connectAttempts: positive("connectionattempts"),
    aliveSeconds: positive("serveraliveinterval"),
    aliveCount: positive("serveralivecountmax"),
  };
}

/** It logs in nowhere, but it runs the config's `Match exec` commands. */
export async function resolveTarget(target: Target): Promise<ResolvedTarget> {
  if (target.host !== "local") return parseConfig((await printConfig(target, [])).stdout, target);
  return parseConfig(`user ${target.user ?? process.env.USER ?? "root"}\nport ${target.port ?? 22}`, target);
}

/** `ssh -v` names each file that it reads, also those that are included only for other hosts. */
export async function describeClient(target: Target): Promise<Client> {
  const { stderr } = await printConfig(target, ["-v"]);
  const [, major = "99", minor = "0"] = /OpenSSH_(\d+)\.(\d+)/.exec(stderr) ?? [];
  const version = Number(major) * 100 + Number(minor);
  try {
    const text = [...stderr.matchAll(/^debug1: Reading configuration data (.*)/gm)]
      .map(([, file = ""]) => readFileSync(file, "utf8").replace(/^[ \t]*#.*/gm, ""))
      .join("\n");
    const differsByHost = /include.*[%$]/i.test(text);
    return { version, mentions: (words) => differsByHost || words.test(text) };
  } catch {
    return { version, mentions: () => true };
  }
}

/** How messages name a login. */
export function loginName({ user, host, port = 22 }: Pick<Target, "user" | "host" | "port">): string {
  const address = port === 22 ? host : `${host.includes(":") ? `[${host}]` : host}:${port}`;
  return user === undefined ? address : `${user}@${address}`;
}
