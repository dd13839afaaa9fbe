// Classifies each prompt during a login, and decides which answer it may get.
import { tailLine } from "../../system/sanitise";
import { SshError, type Target } from "../connection";
import type { Prompts } from "./prompts";
import type { Guesses, Secrets } from "./secrets";

export type Asked =
  | { kind: "host-key"; host: string; key: string; hasOtherKeys: boolean }
  | { kind: "passphrase"; file: string }
  | { kind: "password" | "new-password" | "code"; login: string; text: string }
  | { kind: "other" };

/** What a server's own prompt, in a keyboard-interactive login, asks for. */
export function serverAsks(login: string, text: string): Asked {
  if (/(new|current|old)\b.*password/i.test(text)) return { kind: "new-password", login, text };
  const isPassword = /passw/i.test(text) && !/one.time|otp|oath/i.test(text);
  return { kind: isPassword ? "password" : "code", login, text };
}

/** ssh puts `(user@host) ` before a server's prompt, so that a server cannot imitate one of ssh's own prompts. */
export function sshAsks(prompt: string): Asked {
  const [, server, words = ""] = /^\(([^)]*)\) ?([^]*)/.exec(prompt) ?? [];
  if (server !== undefined) return serverAsks(server, words);
  const [, file] = /^Enter passphrase for key '(.*)': $/.exec(prompt) ?? [];
  if (file !== undefined) return { kind: "passphrase", file };
  const [, change, login] = /^((?:Enter|Retype) )?(.+)'s (?:old |new )?password: $/.exec(prompt) ?? [];
  if (login !== undefined) return { kind: change ? "new-password" : "password", login, text: prompt };
  const [, host, type, fingerprint] =
    /^The authenticity of host '(\S+) [^]*?^(\S+) key fingerprint is:? (\S+?)\.?$/m.exec(prompt) ?? [];
  if (host === undefined) return { kind: "other" };
  const hasOtherKeys = prompt.includes("keys of different type are already known");
  return { kind: "host-key", host, key: `${type} ${fingerprint}`, hasOtherKeys };
}

/** The state that the logins of one pool share. */
export interface Memory {
  prompts: Prompts;
  secrets: Secrets;
  /** Remembers a host's key even where none can be recorded, as with `UserKnownHostsFile /dev/null`. */
  acceptedKeys: Map<string, string>;
}

export function acceptedId(knownAs: string, { knownHosts, sshConfig }: Target): string {
  return JSON.stringify([knownAs, knownHosts, sshConfig]);
}

/** The account that is logged in to. */
export interface Account {
  target: Target;
  name: string;
  passwords(): Guesses;
  /** The passwords that it, or a host on the way to it, has refused. */
  refusedBy(login: string): Set<string>;
}

export const INTERCEPTED = "Someone may be intercepting the connection. If the node was reinstalled,";

/** The answers in one attempt to log in. A method that throws ends the attempt, with nothing sent. */
export class Answers {
  /** The keys that were skipped because no passphrase opened them. */
  private readonly lockedKeys: string[] = [];
  private readonly guesses = new Map<string, Guesses>();

  constructor(
    private readonly account: Account,
    private readonly memory: Memory,
    /** Says which keys the server was offered, as a sentence. */
    private readonly triedKeys: () => string,
  ) {}

  /** `isOwn` is false for an ssh that a ProxyCommand has started, which logs in to another host. */
  async to(asked: Asked, shown: string, isOwn = true): Promise<string> {
    const { name } = this.account;
    switch (asked.kind) {
      case "host-key":
        return this.trust(asked);
      case "passphrase":
        return (await this.passphrase(asked.file)) ?? "";
      case "password": {
        const password = await this.password(isOwn ? undefined : asked.login);
        if (password !== undefined) return password;
        throw this.refusal(
          isOwn ? name : `${tailLine(asked.login)}, on the way to ${name},`,
          tailLine(shown),
        );
      }
      case "new-password":
        throw new SshError(
          "login",
          `${tailLine(asked.login)}: the password has expired. Log in with ssh and change it.`,
        );
      case "code":
      case "other": {
        // A one-time code is good for one login, and a wrong PIN counts against the key, so neither is kept.
        const question = tailLine(shown);
        const answer = await this.memory.prompts.inTurn((it) => it.secret(`${name}: ${question}`));
        if (answer) return answer;
        const fix = answer === undefined ? "Run gpunode in a terminal" : "Run again and answer it";
        throw new SshError(
          "login",
          `${name}: the login asks "${question}". ${fix}, or open a ControlPersist login with ssh first.`,
        );
      }
    }
  }

  /** Undefined when no password is left to try. `via` names a jump host. */
  async password(via?: string): Promise<string | undefined> {
    const { account, memory } = this;
    const password = await this.next(`password ${via ?? ""}`, () =>
      via === undefined
        ? account.passwords()
        : memory.secrets.guesses(
            {
              id: `proxy ${via}`,
              given: [process.env.GPUNODE_PASSWORD],
              describe: async () => ({ question: `Password for ${tailLine(via)}:` }),
            },
            account.refusedBy(via),
          ),
    );
    if (password === undefined || !/[\r\n]/.test(password)) return password;
    throw new SshError("login", `${account.name}: the password holds a line break. Remove it.`);
  }

  async passphrase(key: string): Promise<string | undefined> {
    const passphrase = await this.next(`key ${key}`, () =>
      this.memory.secrets.guesses({
        id: `passphrase ${key}`,
        given: [this.account.target.passphrase || process.env.GPUNODE_KEY_PASSPHRASE],
        describe: async () => ({ question: `Passphrase for ${tailLine(key)}:` }),
      }),
    );
    if (passphrase === undefined) this.lockedKeys.push(key);
    return passphrase;
  }

  /** The login worked, so the last value of each secret was right. */
  accept(): void {
    for (const guesses of this.guesses.values()) guesses.accept();
  }

  /** The server has ended the login, so the last password is not to be sent again. */
  refusePassword(): void {
    this.guesses.get("password ")?.refuse();
  }

  /** Sentences that say what was tried and what to do next. */
  advice(takesPassword: boolean): string {
    const locked = this.lockedKeys.map(
      (it) =>
        `The key ${tailLine(it)} is encrypted, and no passphrase opened it: set GPUNODE_KEY_PASSPHRASE, or use an agent. `,
    );
    const tried = this.account.refusedBy("").size > 0 ? "Tried a password. " : "";
    return `${this.triedKeys()} ${locked.join("")}${tried}Check \`user\` and \`identityFile\`${takesPassword ? ", or set GPUNODE_PASSWORD" : ""}.`;
  }

  private refusal(who: string, prompt: string): SshError {
    return new SshError("login", `${who} refused the login, and asks "${prompt}". ${this.advice(true)}`);
  }

  private next(id: string, make: () => Guesses): Promise<string | undefined> {
    const guesses = this.guesses.get(id) ?? make();
    this.guesses.set(id, guesses);
    return guesses.next();
  }

  private async trust({ host, key, hasOtherKeys }: Asked & { kind: "host-key" }): Promise<string> {
    const { acceptedKeys, prompts } = this.memory;
    const { target } = this.account;
    const id = acceptedId(host, target);
    const typed = host.includes(target.host) ? "" : ` (for ${target.host})`;
    const question = tailLine(`${host}${typed} is not a known host. Its key is ${key}.`);
    // Another login to this host may have been accepted while this one waited.
    const isSettled = (): boolean => hasOtherKeys || acceptedKeys.has(id);
    const ask = (): Promise<boolean | undefined> =>
      prompts.inTurn(async (prompter) => {
        if (!isSettled() && (await prompter.confirm(`${question} Trust it?`))) acceptedKeys.set(id, key);
        return isSettled();
      });
    if (target.acceptNewHostKey && !isSettled()) acceptedKeys.set(id, key);
    if (!isSettled() && !(await ask())) {
      const fix = "If that is its key, run again with --accept-new-host-keys, or log in once with ssh.";
      throw new SshError("unknown-host-key", `${question} ${fix}`);
    }
    if (acceptedKeys.get(id) === key) return "yes";
    // Another type of key counts as changed too: an impostor could simply leave out the known type.
    const fix = hasOtherKeys ? "remove its old keys with `ssh-keygen -R`" : "run gpunode again";
    throw new SshError(
      "changed-host-key",
      `${tailLine(`${host} shows the host key ${key}`)}, not the one it showed before. ${INTERCEPTED} ${fix}.`,
    );
  }
}
