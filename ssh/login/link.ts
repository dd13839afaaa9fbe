import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Limit } from "p-limit";
import { SshError, type Target } from "../connection";
import { type Client, loginName, type ResolvedTarget, resolveTarget } from "../openssh/config";
import { tunnelFailure } from "../openssh/failure";
import type { Sockets } from "../openssh/sockets";
import type { Account, Memory } from "./answers";
import { borrow, logIn } from "./log-in";
import type { Guesses, SecretRequest } from "./secrets";
import { type Attempt, lifeWithin, type Session, whenAborted } from "./session";
import { Turn } from "./turn";
import { noAnswer, Unreachable } from "./unreachable";

/** What the links of one pool have in common. */
export interface Shared extends Memory {
  sockets: Sockets;
  handshakes: Limit;
  proxyCommands: Limit;
  borrowings: Limit;
  client(target: Target): Promise<Client>;
  /** The link to the last of these hops. */
  jumpLink(hops: Target[], depth: number): Link | undefined;
}

/** What gpunode itself must know of a host before it logs in. A `Match exec` command may need the terminal. */
const NEEDS_LOOKUP = /proxy(jump|command)|connect(timeout|ionattempts)|serveralive|\bexec\b/i;
const MAX_JUMPS = 10;
/** As sshd's `LoginGraceTime`. It leaves time to touch a key or to answer a phone. */
const LOGIN_SECONDS = 120;
/**
 * From OpenSSH 9.8, each refused login adds 5 s to a penalty, and sshd disconnects an address whose penalty reaches 15
 * s.
 */
const PAUSE_AFTER_REFUSAL_MS = 6000;
const HUNG_UP =
  /closed the connection|Connection (closed|reset) by (?!UNKNOWN|remote host)|ECONNRESET|EPIPE|before handshake/;
const PENALTIES =
  "After refused logins, sshd blocks this machine for a while: see `PerSourcePenalties` in its sshd_config.";

/** The route to one sshd, of a node or a jump host. It holds at most one session, and opens it on demand. */
export class Link implements Account {
  readonly name: string;
  private readonly turn = new Turn();
  private lookup?: Promise<ResolvedTarget>;
  private jump?: Link;
  private latest?: Attempt;
  private mayBorrow = true;
  private current?: { session: Promise<Session>; stop: AbortController };

  constructor(
    readonly target: Target,
    private readonly shared: Shared,
    /** For a jump host: the hops before it, and how many links lead through it to the node. */
    private readonly hop = { via: [] as Target[], depth: 0 },
    private readonly refused = new Map<string, Set<string>>(),
  ) {
    this.name = loginName(target);
  }

  /** `command` is what the caller will start first. */
  session(waitSeconds = 0, command?: string): Promise<Session> {
    if (this.current) return this.current.session;
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const forget = (): void => {
      if (this.current?.stop === stop) this.current = undefined;
    };
    const session = Promise.race([this.connect(waitSeconds, stop.signal, command), whenAborted(stop.signal)]);
    session.then(({ ended }) => (ended.aborted ? forget() : ended.addEventListener("abort", forget)), forget);
    this.current = { session, stop };
    return session;
  }

  /** A second link to the same sshd, with its own login. */
  duplicate(): Link {
    return Object.assign(new Link(this.target, this.shared, this.hop, this.refused), { mayBorrow: false });
  }

  /** Closes our own login, or stops using a borrowed one. The next login will be our own. */
  drop(): void {
    const { current } = this;
    this.current = this.lookup = undefined;
    this.mayBorrow = false;
    current?.stop.abort(new SshError("lost", `${this.name}: gpunode closed the connection.`));
  }

  watchQueue(listener: (isQueued: boolean) => void, signal: AbortSignal): void {
    this.turn.watch(listener, signal);
  }

  overdue(seconds: number): SshError {
    return this.unreachable(noAnswer(seconds, (this.latest?.progress() ?? "dialling") !== "dialling"));
  }

  refusedBy(login: string): Set<string> {
    const refused = this.refused.get(login) ?? new Set();
    this.refused.set(login, refused);
    return refused;
  }

  passwords(): Guesses {
    const given = [this.target.password || process.env.GPUNODE_PASSWORD];
    return this.shared.secrets.guesses(this.need("password", given), this.refusedBy(""));
  }

  need(what: "password" | "sudo password", given: SecretRequest["given"]): SecretRequest {
    const { host, port, user, sshConfig } = this.target;
    // A password that was typed for a jump host is never sent to nodes, nor the other way round.
    const others = this.hop.depth === 0 ? "nodes" : "jump hosts";
    const describe: SecretRequest["describe"] = async () => {
      const resolved = await this.resolved();
      return {
        question: `${what === "password" ? "Password" : what} for ${loginName({ ...resolved, host })}:`,
        sharing: `Try the ${what} that you typed for ${resolved.user} on the other ${others} of this run too?`,
      };
    };
    return { id: JSON.stringify([what, host, port, user, sshConfig, this.hop.via]), given, describe };
  }

  private resolved(): Promise<ResolvedTarget> {
    return (this.lookup ??= resolveTarget(this.target));
  }

  private async connect(waitSeconds: number, stop: AbortSignal, command?: string): Promise<Session> {
    const deadline = performance.now() + waitSeconds * 1000;
    const { target, shared, hop } = this;
    if (hop.depth > MAX_JUMPS) {
      const fix = "Give the jump host `ProxyJump none`, above the line that names it.";
      throw new SshError("config", `ProxyJump forms a loop at ${target.host}. ${fix}`);
    }
    const client = await this.turn.wait(shared.client(target));
    const route = {
      target,
      via: hop.via,
      client,
      sockets: shared.sockets,
      resolved: () => this.turn.wait(this.resolved()),
    };
    const borrowed =
      this.mayBorrow &&
      (await borrow(route, stop, command, (work) =>
        this.turn.take(shared.borrowings, work, (free) => shared.prompts.after(1000, free)),
      ));
    // Borrowing is tried only once, since a login that has failed may be slow to fail again.
    this.mayBorrow = false;
    if (borrowed) return borrowed;
    const config = client.mentions(NEEDS_LOOKUP) ? await route.resolved() : undefined;
    this.jump = shared.jumpLink(hop.via.length > 0 ? hop.via : (config?.jumps ?? []), hop.depth + 1);

    let refusal: SshError | undefined;
    for (let attempt = 1; ; attempt++) {
      let pauseMs = Math.min(attempt * 250, 2000);
      stop.throwIfAborted();
      const jump = await this.jump?.session(Math.max(deadline - performance.now(), 0) / 1000);
      try {
        return await this.attempt((it) => logIn(route, it, command), config ?? {}, jump, stop);
      } catch (error) {
        const waiting = performance.now() < deadline;
        // A new machine's sshd may answer before cloud-init has installed the key.
        const early = waiting && error instanceof SshError && error.kind === "login";
        if (!(error instanceof Unreachable) && !(early && this.refusedBy("").size === 0)) throw error;
        if (early) [refusal, pauseMs] = [error, PAUSE_AFTER_REFUSAL_MS];
        // The user's own login to the jump host may be what has died.
        if (jump?.isBorrowed && !early && !/forwarding/.test(error.message)) this.jump?.stopBorrowing();
        if (!waiting && attempt >= Math.max(config?.connectAttempts ?? 0, 3)) {
          throw refusal && HUNG_UP.test(error.message)
            ? new SshError("login", `${refusal.message} ${PENALTIES}`)
            : this.unreachable((config && tunnelFailure(jump?.log?.() ?? "", config)) ?? error);
        }
      }
      await sleep(pauseMs, undefined, { ref: false });
    }
  }

  /** Later tunnels go through a login of our own. Those that are open stay. */
  private stopBorrowing(): void {
    const { current } = this;
    void current?.session.then(
      ({ isBorrowed }) => isBorrowed && this.current === current && (this.current = undefined),
      () => undefined,
    );
  }

  private unreachable(error: Error): SshError {
    const via = this.jump ? ` through ${this.jump.name}` : "";
    const fix = "Check the address and the port, and that the machine and its sshd are up.";
    const penalty = HUNG_UP.test(error.message) ? ` ${PENALTIES}` : "";
    return new SshError(
      "unreachable",
      `Cannot reach ${this.name}${via}: ${error.message}. ${fix}${penalty}`,
      {
        isSilent: error instanceof Unreachable && error.isSilent,
      },
    );
  }

  private attempt(
    way: (attempt: Attempt) => Promise<Session>,
    config: Partial<ResolvedTarget>,
    jump: Session | undefined,
    stop: AbortSignal,
  ): Promise<Session> {
    const { prompts, handshakes, proxyCommands } = this.shared;
    const { connectSeconds = 15, aliveSeconds = 5, aliveCount = 6 } = config;
    const hasProxyCommand = !jump && config.proxyCommand !== undefined;
    const life = lifeWithin(stop);
    const attempt: Attempt = {
      account: this,
      memory: this.shared,
      life,
      // ssh takes options after the host too, unless a `--` has ended them.
      tunnel: jump?.client && [...jump.client.slice(0, -2), "jump", "-W"],
      isProxied: jump !== undefined || hasProxyCommand,
      connectSeconds,
      // Long intervals suit an idle terminal. A rollout should not wait minutes on a dead link.
      ...(aliveSeconds < 5 ? { aliveSeconds, aliveCount } : { aliveSeconds: 5, aliveCount: 6 }),
      progress: () => "dialling",
    };
    this.latest = attempt;
    const isSilent = (): boolean => attempt.progress() !== "answered";
    const work = async (): Promise<Session> => {
      // A direct ssh applies its own timeout to each of the host's addresses.
      const firstSeconds = attempt.isProxied ? connectSeconds : 2 * connectSeconds;
      const giveUp = (seconds: number): void =>
        life.abort(noAnswer(seconds, attempt.progress() !== "dialling"));
      const clocks = [
        prompts.after(firstSeconds * 1000, () => isSilent() && giveUp(firstSeconds)),
        prompts.after((firstSeconds + LOGIN_SECONDS) * 1000, () => giveUp(firstSeconds + LOGIN_SECONDS)),
      ];
      try {
        return await way(attempt);
      } catch (error) {
        life.abort(error);
        throw error;
      } finally {
        for (const cancel of clocks) cancel();
      }
    };
    // A ProxyCommand is silent while it logs in to its bastion.
    const [queue, silenceMs] = hasProxyCommand ? [proxyCommands, 5000] : [handshakes, 1000];
    return this.turn.take(queue, work, (free) => prompts.after(silenceMs, () => isSilent() && free()));
  }
}
