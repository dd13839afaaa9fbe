// The three ways to get a login: reuse an open one, start the system's ssh, or use node-ssh.
import { readFileSync } from "node:fs";
import type { Channel } from "../channel";
import { SshError, type Target } from "../connection";
import { type Client, destination, expandHome, type ResolvedTarget } from "../openssh/config";
import { shownKey } from "../openssh/failure";
import { firstChannel, holdOpen } from "../openssh/first-command";
import { fingerprintOf, givenKeys, recordedKeys } from "../openssh/known-hosts";
import { type Extras, type Master, startMaster, unattended } from "../openssh/master";
import { isInOwnFolder, isListening, MuxSession, NO_NEW_LOGIN, overSocket } from "../openssh/mux";
import type { Sockets } from "../openssh/sockets";
import { acceptedId } from "./answers";
import type { HostKey } from "./in-memory";
import { type Attempt, lifeWithin, type Session } from "./session";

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
    // An unreadable file gets the same message as an empty one.
  }
  throw new SshError("config", `${host}: cannot read the key ${identityFile}. Correct \`identityFile\`.`);
}

/** The command lines that would use a login of another pool's, or of the user's own. */
async function* openLogins(route: Route, canTry: boolean): AsyncGenerator<string[]> {
  const { target, via, client, sockets } = route;
  const over = (socket: string): string[] => [...overSocket(socket), "--", target.host];
  const lent = sockets.borrowed(target, via);
  if (lent !== undefined && isInOwnFolder(lent) && (await isListening(lent))) yield over(lent);
  // There is no way to check which host key the user's own login accepted.
  if (target.hostKey !== undefined || via.length > 0 || !client.mentions(/controlpath/i)) return;
  // ssh finds the socket itself, which saves an `ssh -G`. A jump host's name may be a part of the socket's, though.
  if (canTry && !client.mentions(/proxyjump/i)) {
    return yield ["ssh", ...unattended(client.version), ...NO_NEW_LOGIN, ...destination(target)];
  }
  const { controlPath } = await route.resolved();
  if (controlPath !== undefined && (await isListening(controlPath))) yield over(controlPath);
}

/** Finds a login that is already open, and starts `command` on it if one is given. */
export async function borrow(
  route: Route,
  stop: AbortSignal,
  command: string | undefined,
  inTurn: (work: () => Promise<Channel>) => Promise<Channel>,
): Promise<Session | undefined> {
  for await (const client of openLogins(route, command !== undefined)) {
    const life = lifeWithin(stop);
    const session = new MuxSession(client, life, true);
    try {
      if (command !== undefined)
        session.keep(command, Promise.resolve(await inTurn(() => session.start(command, life.signal))));
      return session;
    } catch (error) {
      life.abort(error);
    }
  }
  return undefined;
}

function masterFor(route: Route, attempt: Attempt, extras: Extras = {}): Master & { socket: string } {
  const { target, via, client, sockets } = route;
  attempt.life.signal.throwIfAborted();
  const socket = sockets.take(target, via);
  const master = startMaster(attempt, socket, client.version, extras);
  void master.gone.then(() => sockets.free(socket));
  return { ...master, socket };
}

/** Runs a step that may fail without ending the whole attempt. */
function partOf(attempt: Attempt): Attempt {
  const part = { ...attempt, life: lifeWithin(attempt.life.signal) };
  attempt.progress = () => part.progress();
  return part;
}

/** Makes the whole attempt end when this session ends. */
function adopt(attempt: Attempt, session: Session): Session {
  session.ended.addEventListener("abort", () => attempt.life.abort(session.ended.reason));
  return session;
}

function sessionOver(
  { socket, log }: Master & { socket: string },
  { target }: Route,
  { life }: Attempt,
): MuxSession {
  return new MuxSession([...overSocket(socket), "--", target.host], life, false, log);
}

/** Undefined where the login worked, but its command ended it at once, as a closed account's shell does. */
async function withFirstCommand(
  route: Route,
  attempt: Attempt,
  command: string,
): Promise<Session | undefined> {
  const part = partOf(attempt);
  const master = masterFor(route, part, { command });
  const session = sessionOver(master, route, part);
  const isHeld = master.ready.then(() => holdOpen(master.socket, session.ended));
  session.keep(command, firstChannel(master, session.ended, isHeld));
  try {
    await isHeld;
    return adopt(attempt, session);
  } catch (error) {
    if (master.log().includes("debug1: Entering interactive session")) return undefined;
    throw error;
  }
}

async function withOpenSsh(route: Route, attempt: Attempt, command?: string): Promise<Session> {
  requireKeyFile(route.target);
  // A proxy shares ssh's stderr, and might print into the command's.
  const session = command && !attempt.isProxied && (await withFirstCommand(route, attempt, command));
  if (session) return session;
  const master = masterFor(route, attempt);
  await master.ready;
  return sessionOver(master, route, attempt);
}

const isRefusal = (error: unknown): boolean => error instanceof SshError && error.kind === "login";

function hostKeyOf(line: string): HostKey {
  const [type = "", base64 = ""] = line.split(" ");
  return { type, fingerprint: fingerprintOf(Buffer.from(base64, "base64")) };
}

/** With no `hostKey`, ssh checks and records the host's key in a connection that tries no login. */
async function trustedKeys(route: Route, attempt: Attempt): Promise<HostKey[]> {
  const given = givenKeys(route.target);
  if (given) return given.map(hostKeyOf);
  const part = partOf(attempt);
  const { ready, log } = masterFor(route, part, { more: ["PreferredAuthentications=none"] });
  const failure: unknown = await ready.catch((error: unknown) => error);
  const shown = shownKey(log());
  part.life.abort(null);
  if (failure !== undefined && !(shown && isRefusal(failure))) throw failure;

  // A server can put lines into ssh's log, so the log alone makes no key trusted.
  const resolved = await route.resolved();
  const accepted = attempt.memory.acceptedKeys.get(acceptedId(resolved.knownAs, route.target));
  if (shown && accepted?.endsWith(` ${shown.fingerprint}`)) return [shown];
  const recorded = await recordedKeys(resolved);
  if (recorded.length > 0) return recorded.map(hostKeyOf);
  const cause =
    "a login with `privateKey` or `password` needs the host's own key, and no known_hosts file has it";
  throw new SshError("unknown-host-key", `${attempt.account.name}: ${cause}. Give \`hostKey\`.`);
}

/** `command` is what the caller will start first. */
export async function logIn(route: Route, attempt: Attempt, command?: string): Promise<Session> {
  const { privateKey, password } = route.target;
  if (privateKey === undefined && !password) return withOpenSsh(route, attempt, command);
  const [resolved, hostKeys] = [await route.resolved(), await trustedKeys(route, attempt)];
  const part = partOf(attempt);
  try {
    part.life.signal.throwIfAborted();
    return adopt(attempt, await inMemory().logInFromMemory(part, resolved, hostKeys));
  } catch (error) {
    // A password may be meant for sudo, or as a second factor after a key from a file or the agent.
    if (privateKey !== undefined || !isRefusal(error)) throw error;
    return withOpenSsh(route, attempt);
  }
}
