import { setMaxListeners } from "node:events";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Limit } from "p-limit";
import type { Client } from "ssh2";
import { loginName, requireKeyFile, type ResolvedTarget } from "./config";
import { type Endpoint, SshError, type Target } from "./connection";
import { dialCommand, dialDirect, dialThrough } from "./dial";
import { HostKeyCheck } from "./host-keys";
import type { Keyring } from "./identities";
import { keepAlive } from "./keep-alive";
import { printable } from "./printable";
import type { Login } from "./login";
import type { Prompts } from "./prompts";
import type { Secrets } from "./secrets";
import { Turn } from "./turn";
import { NoAnswer, Unreachable } from "./unreachable";

// These load ssh2, which takes about as long as the nodes' sshd need to start. So the nodes are dialled first.
const handshakeFile = (): typeof import("./handshake") => require("./handshake");
const loginFile = (): typeof import("./login") => require("./login");

/** What the links of one pool have in common. */
export interface Shared {
  prompts: Prompts;
  secrets: Secrets;
  keyring: () => Keyring;
  handshakes: Limit;
  proxyCommands: Limit;
}

/** A logged-in SSH client. */
export interface Session {
  client: Client;
  endpoint: Endpoint;
  /** Aborted, with the cause, when the session is over. */
  ended: AbortSignal;
}

const CAUSES: [RegExp, string][] = [
  [/ECONNREFUSED/, "the connection was refused"],
  [/ENOTFOUND|EAI_AGAIN/, "its name was not found"],
  [/EHOSTUNREACH|ENETUNREACH/, "there is no route to it"],
];

/** From OpenSSH 9.8, each refused login adds 5 s to a penalty, and sshd hangs up on an address that has 15 s. */
const PAUSE_AFTER_REFUSAL_MS = 6000;
const HUNG_UP = /closed the connection|ECONNRESET|EPIPE|before handshake/;
const PENALTIES =
  "After refused logins, sshd hangs up for a while: see `PerSourcePenalties` in its sshd_config.";

function abortion(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason));
  });
}

/** The way to one sshd, of a node or a jump host. It holds at most one session, and makes it on demand. */
export class Link {
  readonly name: string;
  /** The id of the passphrase of the key that logged in. */
  passphraseId?: string;
  private readonly check: HostKeyCheck;
  private readonly turn = new Turn();
  /** Whether the machine took the latest attempt's connection. */
  private isDialled = false;
  private current?: { session: Promise<Session>; stop: AbortController };

  constructor(
    private readonly resolved: ResolvedTarget,
    private readonly target: Partial<Target>,
    private readonly role: "node" | "jump",
    private readonly shared: Shared,
    private readonly jump?: Link,
    private readonly refusedPasswords = new Set<string>(),
  ) {
    this.name = loginName(resolved);
    this.check = new HostKeyCheck(resolved, target, shared.prompts);
  }

  session(waitSeconds = 0): Promise<Session> {
    if (this.current) return this.current.session;
    const stop = new AbortController();
    const forget = (): void => {
      if (this.current?.stop === stop) this.current = undefined;
    };
    const session = Promise.race([this.connect(waitSeconds, stop.signal), abortion(stop.signal)]);
    session.then(({ ended }) => (ended.aborted ? forget() : ended.addEventListener("abort", forget)), forget);
    this.current = { session, stop };
    return session;
  }

  /** Another way to the same sshd, with a session of its own. */
  twin(): Link {
    return new Link(this.resolved, this.target, this.role, this.shared, this.jump, this.refusedPasswords);
  }

  drop(): void {
    const { current } = this;
    this.current = undefined;
    current?.stop.abort(new SshError("lost", `${this.name}: gpunode closed the connection.`));
  }

  watchQueue(listener: (isQueued: boolean) => void, signal: AbortSignal): void {
    this.turn.watch(listener, signal);
    this.jump?.watchQueue(listener, signal);
  }

  overdue(seconds: number): SshError {
    return this.unreachable(new NoAnswer(seconds));
  }

  private async connect(waitSeconds: number, stop: AbortSignal): Promise<Session> {
    const deadline = performance.now() + waitSeconds * 1000;
    setMaxListeners(0, stop);
    let refusal: SshError | undefined;
    for (let attempt = 1; ; attempt++) {
      let pauseMs = Math.min(attempt * 250, 2000);
      stop.throwIfAborted();
      const jump = await this.jump?.session(Math.max(deadline - performance.now(), 0) / 1000);
      try {
        return await this.attempt(jump, stop);
      } catch (error) {
        const waiting = performance.now() < deadline;
        // A new machine's sshd may answer before cloud-init has installed the key.
        const early = waiting && error instanceof SshError && error.kind === "login";
        if (!(error instanceof Unreachable) && !(early && this.refusedPasswords.size === 0)) throw error;
        if (early) [refusal, pauseMs] = [error, PAUSE_AFTER_REFUSAL_MS];
        if (!waiting && attempt >= this.resolved.connectAttempts) {
          throw refusal && HUNG_UP.test(error.message)
            ? new SshError("login", `${refusal.message} ${PENALTIES}`)
            : this.unreachable(error);
        }
      }
      await sleep(pauseMs, undefined, { ref: false });
    }
  }

  private unreachable(error: Error): SshError {
    const { message } = error;
    const cause = CAUSES.find(([pattern]) => pattern.test(message))?.[1] ?? printable(message);
    const via = this.jump ? ` through ${this.jump.name}` : "";
    const [skipped] = this.resolved.undecided;
    const note = skipped
      ? ` The Match block at ${skipped} was left out: gpunode runs no \`Match exec\`.`
      : "";
    const fix = "Check the address and the port, and that the machine and its sshd are up.";
    const penalty = HUNG_UP.test(message) ? ` ${PENALTIES}` : "";
    return new SshError("unreachable", `Cannot reach ${this.name}${via}: ${cause}. ${fix}${penalty}${note}`, {
      isSilent: this.isDialled && error instanceof NoAnswer,
    });
  }

  private async attempt(jump: Session | undefined, stop: AbortSignal): Promise<Session> {
    const { host, port, user, proxyCommand, connectSeconds, aliveSeconds, aliveCount } = this.resolved;
    const { prompts, secrets, keyring, handshakes, proxyCommands } = this.shared;
    stop.throwIfAborted();
    this.isDialled = false;
    const controller = new AbortController();
    const ended = controller.signal;
    setMaxListeners(0, ended);
    const abort = (error: unknown): void => controller.abort(error);
    stop.addEventListener("abort", () => abort(stop.reason), { signal: ended });
    jump?.ended.addEventListener("abort", () => abort(new Unreachable("the jump host was lost")), {
      signal: ended,
    });
    const inTime = <T>(work: Promise<T>): Promise<T> => {
      const expire = (): void => abort(new NoAnswer(connectSeconds));
      return Promise.race([work, abortion(ended)]).finally(prompts.after(connectSeconds * 1000, expire));
    };

    try {
      requireKeyFile(this.resolved, this.target);
      const prepareLogin = async (): Promise<Login> => {
        const identities = await keyring().identities(this.resolved, this.target);
        const need = {
          id: `password ${this.name}`,
          // What was typed for a jump host is not shown to nodes, nor the other way round.
          group: `${this.role} password ${user}`,
          question: `Password for ${this.name}:`,
          given: [this.target.password || process.env.GPUNODE_PASSWORD],
        };
        const passwords = secrets.guesses(need, this.refusedPasswords);
        return new (loginFile().Login)(this.name, user, identities, passwords, prompts, abort);
      };
      const logIn = async (stream: Duplex, login: Login): Promise<Session> => {
        ended.throwIfAborted();
        if (stream.destroyed || !stream.writable) throw new Unreachable("it closed the connection");
        const { client, hostKey } = await inTime(
          handshakeFile().handshake(this.name, stream, this.check, login, abort),
        );
        const dead = (): void => abort(new NoAnswer(aliveSeconds * aliveCount));
        const timer = keepAlive(client, stream, aliveSeconds, aliveCount, dead);
        ended.addEventListener("abort", () => clearInterval(timer));
        this.passphraseId = login.identity?.passphraseId;
        const jumps = jump ? [...jump.endpoint.jumps, { ...jump.endpoint, jumps: [] }] : [];
        const key = `${hostKey.type} ${hostKey.base64}`;
        return {
          client,
          ended,
          endpoint: { host, port, user, hostKey: key, ...login.identity?.source, jumps },
        };
      };

      if (proxyCommand !== undefined) {
        const login = await prepareLogin();
        return await this.turn.take(proxyCommands, () => {
          ended.throwIfAborted();
          return logIn(dialCommand(proxyCommand, ended), login);
        });
      }
      ended.throwIfAborted();
      // Dialling takes no turn, so that nodes that are off do not hold up the others.
      const dial = jump ? dialThrough(jump.client, host, port, ended) : dialDirect(host, port, ended);
      const stream = await inTime(
        dial.catch((error: NodeJS.ErrnoException) => {
          throw new Unreachable(error.message || error.code);
        }),
      );
      this.isDialled = true;
      const login = await prepareLogin();
      return await this.turn.take(handshakes, () => logIn(stream, login), stream);
    } catch (error) {
      abort(error);
      throw error;
    }
  }
}
