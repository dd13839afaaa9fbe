// The ways to come by a login: another's that is open, the system's ssh, and node-ssh.
import { readFileSync } from "node:fs";
import { asOptions, type Client, destination, expandHome, type ResolvedTarget } from "./config";
import { SshError, type Target } from "./connection";
import { shownKey } from "./failure";
import type { HostKey } from "./in-memory";
import { givenKeys } from "./known-hosts";
import { type Master, startMaster, unattended } from "./master";
import { isInOwnFolder, isListening, MuxSession, NO_NEW_LOGIN, overSocket } from "./mux";
import { type Attempt, lifeWithin, type Session } from "./session";
import type { Sockets } from "./sockets";

/** One sshd, and the way to it. */
export interface Route {
  target: Target;
  /** The hops that a `ProxyJump` of several puts before this one. */
  via: Target[];
  client: Client;
  sockets: Sockets;
  resolved(): Promise<ResolvedTarget>;
}

/** Few runs need node-ssh, and it takes long to load. */
const inMemory = (): typeof import("./in-memory") => require("./in-memory");

/** A key that the target itself names must be there. One from the ssh config may be missing, as in OpenSSH. */
function requireKeyFile({ host, identityFile }: Target): void {
  try {
    if (identityFile === undefined || readFileSync(expandHome(identityFile)).length > 0) return;
  } catch {
    // The same fix serves.
  }
  throw new SshError("config", `${host}: cannot read the key ${identityFile}. Correct \`identityFile\`.`);
}

/** The command lines that would use a login of another pool's, or of the user's own. */
async function* openLogins(route: Route, canTry: boolean): AsyncGenerator<string[]> {
  const { target, via, client, sockets } = route;
  const over = (socket: string): string[] => [...overSocket(socket), "--", target.host];
  const lent = sockets.borrowed(target, via);
  if (lent !== undefined && isInOwnFolder(lent) && (await isListening(lent))) yield over(lent);
  // Nothing shows which key the host had for the user's login.
  if (target.hostKey !== undefined || via.length > 0 || !client.mentions(/controlpath/i)) return;
  // ssh finds the socket itself, which saves an `ssh -G`. A jump host's name may be a part of the socket's, though.
  if (canTry && !client.mentions(/proxyjump/i)) {
    const session = asOptions([client.version >= 807 && "SessionType=default"]);
    return yield ["ssh", ...unattended(client.version), ...session, ...NO_NEW_LOGIN, ...destination(target)];
  }
  const { controlPath } = await route.resolved();
  if (controlPath !== undefined && (await isListening(controlPath))) yield over(controlPath);
}

/** A login that is open already and has started `command`, if there is one. */
export async function borrow(
  route: Route,
  stop: AbortSignal,
  command?: string,
): Promise<Session | undefined> {
  for await (const client of openLogins(route, command !== undefined)) {
    const life = lifeWithin(stop);
    const session = new MuxSession(client, life, true);
    try {
      if (command !== undefined) await session.openEarly(command);
      return session;
    } catch (error) {
      life.abort(error);
    }
  }
  return undefined;
}

function masterFor(route: Route, attempt: Attempt, more?: string[]): Master & { socket: string } {
  const { target, via, client, sockets } = route;
  attempt.life.signal.throwIfAborted();
  const socket = sockets.take(target, via);
  const master = startMaster(attempt, socket, client.version, more);
  void master.gone.then(() => sockets.free(socket));
  return { ...master, socket };
}

async function withOpenSsh(route: Route, attempt: Attempt): Promise<Session> {
  requireKeyFile(route.target);
  const { ready, socket } = masterFor(route, attempt);
  await ready;
  return new MuxSession([...overSocket(socket), "--", route.target.host], attempt.life, false);
}

/** Runs a step that may fail without ending the whole attempt. */
function partOf(attempt: Attempt): Attempt {
  const part = { ...attempt, life: lifeWithin(attempt.life.signal) };
  attempt.progress = () => part.progress();
  return part;
}

const isRefusal = (error: unknown): boolean => error instanceof SshError && error.kind === "login";

/** With no `hostKey`, ssh checks the host in a connection that tries no login, and node-ssh is held to that key. */
async function trustedKeys(route: Route, attempt: Attempt): Promise<HostKey[]> {
  const given = givenKeys(route.target)?.map((it) => it.split(" "));
  if (given)
    return given.map(([type = "", key = ""]) => ({
      type,
      fingerprint: inMemory().fingerprintOf(Buffer.from(key, "base64")),
    }));
  const part = partOf(attempt);
  const { ready, log } = masterFor(route, part, ["PreferredAuthentications=none"]);
  const failure: unknown = await ready.catch((error: unknown) => error);
  const key = shownKey(log());
  part.life.abort(null);
  if (key && (failure === undefined || isRefusal(failure))) return [key];
  throw failure;
}

export async function logIn(route: Route, attempt: Attempt): Promise<Session> {
  const { privateKey, password } = route.target;
  if (privateKey === undefined && !password) return withOpenSsh(route, attempt);
  const [resolved, hostKeys] = [await route.resolved(), await trustedKeys(route, attempt)];
  const part = partOf(attempt);
  try {
    part.life.signal.throwIfAborted();
    const session = await inMemory().logInFromMemory(part, resolved, hostKeys);
    session.ended.addEventListener("abort", () => attempt.life.abort(session.ended.reason));
    return session;
  } catch (error) {
    // A password may be meant for sudo, or as a second factor after a key from a file or the agent.
    if (privateKey !== undefined || !isRefusal(error)) throw error;
    return withOpenSsh(route, attempt);
  }
}
