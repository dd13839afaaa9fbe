import pLimit from "p-limit";
import type { Transport } from "./channel";
import { loginName, type ResolvedTarget, resolveTarget } from "./config";
import type { Connection, Endpoint, RunOptions, RunResult, Target } from "./connection";
import type { Keyring } from "./identities";
import { Link, type Shared } from "./link";
import { LocalTransport } from "./local";
import type { Prompter } from "./prompter";
import { Prompts } from "./prompts";
import { RemoteTransport } from "./remote";
import { Run, type SudoPasswords } from "./run";
import { Secrets } from "./secrets";

const MAX_HANDSHAKES = 32;
/** Each may log in to the same bastion, whose sshd by default drops callers beyond ten at once. */
const MAX_PROXY_COMMANDS = 8;

type LearnedSecrets = Pick<Target, "password" | "sudoPassword" | "passphrase">;

/** No socket keeps the process alive, so work in flight has to. */
async function keepingProcessAlive<T>(work: () => Promise<T>): Promise<T> {
  const timer = setInterval(() => undefined, 3_600_000);
  try {
    return await work();
  } finally {
    clearInterval(timer);
  }
}

class NodeConnection implements Connection {
  /** Made on first use, so that a fault in the ssh config fails that node's run and not the caller's loop. */
  private route?: { resolved: ResolvedTarget; transport: Transport };
  private readonly refusedBySudo = new Set<string>();

  constructor(
    readonly target: Target,
    private readonly shared: Shared,
    private readonly jumpLink: (jump: ResolvedTarget | undefined) => Link | undefined,
  ) {}

  run(script: string, options: RunOptions = {}): Promise<RunResult> {
    return keepingProcessAlive(() =>
      new Run(this.resolve().transport, this.shared.prompts, this.sudoPasswords(), script, options).result(),
    );
  }

  endpoint(): Promise<Endpoint | undefined> {
    return keepingProcessAlive(async () => (await this.link()?.session(this.target.waitSeconds))?.endpoint);
  }

  disconnect(): void {
    this.route?.transport.drop();
  }

  learnedSecrets(): LearnedSecrets {
    if (!this.route) return {};
    const { secrets } = this.shared;
    const name = loginName(this.route.resolved);
    const learned = {
      password: secrets.typed(`password ${name}`),
      sudoPassword: secrets.typed(`sudo ${name}`),
      passphrase: secrets.typed(this.link()?.passphraseId ?? ""),
    };
    return Object.fromEntries(Object.entries(learned).filter(([, secret]) => secret !== undefined));
  }

  private link(): Link | undefined {
    const { transport } = this.resolve();
    return transport instanceof RemoteTransport ? transport.link : undefined;
  }

  private resolve(): { resolved: ResolvedTarget; transport: Transport } {
    if (this.route) return this.route;
    const { target, shared } = this;
    const resolved = resolveTarget(target);
    const link = (): Link => new Link(resolved, target, "node", shared, this.jumpLink(resolved.jump));
    const transport =
      target.host === "local" ? new LocalTransport() : new RemoteTransport(link(), () => target.waitSeconds);
    return (this.route = { resolved, transport });
  }

  private sudoPasswords(): SudoPasswords {
    const { resolved } = this.resolve();
    const { secrets } = this.shared;
    const name = loginName(resolved);
    const own = this.target.sudoPassword || process.env.GPUNODE_SUDO_PASSWORD;
    const login = (): string | undefined =>
      secrets.typed(`password ${name}`) ?? (this.target.password || process.env.GPUNODE_PASSWORD);
    const need = {
      id: `sudo ${name}`,
      group: `node sudo ${resolved.user}`,
      question: `sudo password for ${name}:`,
    };
    return {
      guesses: () => secrets.guesses({ ...need, given: [own || login()] }, this.refusedBySudo),
      refused: () => this.refusedBySudo.size > 0,
    };
  }
}

/** One connection per node, made on first use. Nodes behind the same jump host share the link to it. */
export class Pool {
  private readonly shared: Shared;
  private readonly connections = new Map<string, NodeConnection>();
  private readonly jumps = new Map<string, Link>();

  /** `folder` is another process's `runFolder()`, whose logins this pool shares. */
  constructor(
    prompter?: Prompter,
    readonly folder?: string,
  ) {
    const prompts = new Prompts(prompter);
    const secrets = new Secrets(prompts);
    let keyring: Keyring | undefined;
    this.shared = {
      prompts,
      secrets,
      keyring: () =>
        (keyring ??= new (require("./identities") as typeof import("./identities")).Keyring(secrets)),
      handshakes: pLimit(MAX_HANDSHAKES),
      proxyCommands: pLimit(MAX_PROXY_COMMANDS),
    };
  }

  get(target: Target): Connection {
    const key = keyOf(target);
    const connection =
      this.connections.get(key) ??
      new NodeConnection({ ...target }, this.shared, (jump) => this.jumpLink(jump, target));
    this.connections.set(key, connection);
    connection.target.waitSeconds = target.waitSeconds;
    return connection;
  }

  /** Drops every link. Runs in flight fail as `lost`. */
  close(): void {
    for (const connection of this.connections.values()) connection.disconnect();
    for (const jump of this.jumps.values()) jump.drop();
  }

  /** What was typed at prompts and proved right for this target. */
  learnedSecrets(target: Target): LearnedSecrets {
    return this.connections.get(keyOf(target))?.learnedSecrets() ?? {};
  }

  /** Environment variables that let a pool in a child process use everything that was typed here. */
  exportSecrets(): Record<string, string> {
    return this.shared.secrets.export();
  }

  private jumpLink(jump: ResolvedTarget | undefined, target: Target): Link | undefined {
    if (!jump) return undefined;
    const { acceptNewHostKey = false, passphrase } = target;
    const key = JSON.stringify([jump, acceptNewHostKey, passphrase]);
    const link =
      this.jumps.get(key) ??
      new Link(jump, { acceptNewHostKey, passphrase }, "jump", this.shared, this.jumpLink(jump.jump, target));
    this.jumps.set(key, link);
    return link;
  }
}

function keyOf(target: Target): string {
  return JSON.stringify({ ...target, waitSeconds: undefined }, Object.keys(target).sort());
}
