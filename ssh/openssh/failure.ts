// Turns what ssh said into an error of the right kind.
import { quote } from "../../system/quote";
import { tailLine } from "../../system/sanitise";
import { SshError } from "../connection";
import { type Account, type Answers, INTERCEPTED } from "../login/answers";
import { Unreachable } from "../login/unreachable";

/** What ssh would have printed without its debugging lines. */
export function withoutDebugLines(log: string): string {
  return log.replace(/^(debug\d: |Authenticated to |Transferred: |Bytes per second: |OpenSSH_).*/gm, "");
}

/** The type and the fingerprint of the key that the host showed. */
export function shownKey(log: string): { type: string; fingerprint: string } | undefined {
  const [, type, fingerprint] = /^debug1: Server host (?:key|certificate): (\S+) ([^\s,]+)/m.exec(log) ?? [];
  return type && fingerprint ? { type, fingerprint } : undefined;
}

export function triedKeys(log: string): string {
  const keys = [...log.matchAll(/^debug1: Offering public key: (\S+)/gm)].map(([, key]) => key);
  if (keys.length === 0) return "Found no key to try.";
  const certificate = /^debug1: Offering public key: \S+ \S+-CERT /m.test(log)
    ? " A certificate may have expired, or name another user: `ssh-keygen -L -f FILE` shows both."
    : "";
  return `Tried ${tailLine([...new Set(keys)].join(", "))}.${certificate}`;
}

/**
 * Why a jump host could not reach this address. The reason is only in the log of the ssh that logged in to the jump
 * host.
 */
export function tunnelFailure(
  jumpLog: string,
  { host, port }: { host: string; port: number },
): Error | undefined {
  const [, ...asked] = jumpLog.split(`channel_connect_stdio_fwd: ${host}:${port}\r`);
  const since = asked.at(-1) ?? "";
  const [, channel] = /channel (\d+): new /.exec(since) ?? [];
  const [, cause] = new RegExp(`^channel ${channel}: open failed: (.*)`, "m").exec(since) ?? [];
  return cause ? new Unreachable(`the jump host said: "${tailLine(cause)}"`) : undefined;
}

function hostKeyFailure({ name, target }: Account, log: string, said: string): SshError | undefined {
  const key = shownKey(log);
  const shows = key
    ? `${name} shows the host key ${tailLine(`${key.type} ${key.fingerprint}`)}`
    : `A host on the way to ${name} shows a key`;
  const changed = (why: string): SshError => new SshError("changed-host-key", `${shows}, ${why}`);
  const line = (pattern: RegExp): string => tailLine(pattern.exec(said)?.[0] ?? "");
  if (!said.includes("Host key verification failed")) return undefined;
  if (target.hostKey !== undefined && key)
    return changed(`but that is not the key in hostKey. ${INTERCEPTED} update hostKey.`);
  const revoked = line(/.*(marked as revoked|revoked by file).*/);
  if (revoked) return changed(`which is revoked. ssh said: "${revoked}" Give the host a new key.`);
  const [offending, file] = /Offending \S+ key in (.*):\d+/.exec(said) ?? [];
  const [, host] = /[Hh]ost key for (\S+) has changed/.exec(said) ?? [];
  if (offending && file && host) {
    const remove = tailLine(`ssh-keygen -R ${quote(host)} -f ${quote(file)}`);
    return changed(`which has changed. ssh said: "${tailLine(offending)}". ${INTERCEPTED} run: ${remove}`);
  }
  const fix = "Check its key or certificate against your known hosts.";
  return new SshError("unknown-host-key", `${shows} that ssh does not trust: "${tailLine(said)}" ${fix}`);
}

/** Why ssh ended before it had logged in. `log` is ssh's own; `stderr` has banners and a ProxyCommand's words. */
export function loginFailure(
  account: Account,
  answers: Answers,
  { log, stderr, version }: { log: string; stderr: string; version: number },
): Error {
  const hasAnswered = log.includes("Remote protocol version");
  // Once the host has answered, stderr is its banner, which may say anything.
  const said = `${hasAnswered ? "" : stderr}\n${withoutDebugLines(log)}`;
  const quoted = `ssh said: "${tailLine(said)}"`;
  const refusal = hostKeyFailure(account, log, said);
  if (refusal) return refusal;
  const [denied, methods = ""] =
    /Permission denied \(([^)]*)\)|Too many authentication failures/.exec(said) ?? [];
  if (denied) {
    answers.refusePassword();
    const fewer = methods ? "" : " `IdentitiesOnly yes` offers fewer keys.";
    const isTooOld = version < 805 && methods.includes("keyboard-interactive");
    const old = isTooOld ? " A keyboard-interactive login needs OpenSSH 8.5 or later on this machine." : "";
    const who = hasAnswered ? account.name : `A host on the way to ${account.name}`;
    const advice = answers.advice(/password|keyboard/.test(methods));
    return new SshError("login", `${who} refused the login. ${quoted} ${advice}${fewer}${old}`);
  }
  if (/Unable to negotiate/.test(said)) {
    const fix = "Check the algorithms in your ssh config and in its sshd_config.";
    return new SshError("unreachable", `Cannot reach ${account.name}: ${quoted}. ${fix}`);
  }
  return new Unreachable(quoted, /timed out/.test(said) && log.includes("Connection established"));
}
