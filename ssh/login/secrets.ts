import type { Prompts } from "./prompts";

const VARIABLES = ["GPUNODE_PASSWORD", "GPUNODE_SUDO_PASSWORD", "GPUNODE_KEY_PASSPHRASE"];
const MAX_QUESTIONS = 3;

/** A request for one secret. */
export interface SecretRequest {
  /** Such as the sudo password of one user on one node. */
  id: string;
  /** What the target and the environment offer. */
  given: (string | undefined)[];
  /**
   * Called only when a person must be asked. Requests with the same `sharing` question form a group: a secret that was
   * typed for one is tried for the others only if the person answers that question with yes.
   */
  describe(): Promise<{ question: string; sharing?: string }>;
}

/** The attempts at one secret. No value is tried twice, because wrong passwords lock accounts. */
export interface Guesses {
  /** Whether there is a value to try, or someone to ask. */
  any(): boolean;
  /** Undefined when there is nothing more to try. */
  next(): Promise<string | undefined>;
  /** Says that the last value was right. */
  accept(): void;
  /** Says that it was wrong. Asking for the next says so too. */
  refuse(): void;
}

/** This process's environment, for a child that has no use for its passwords. */
export function environmentWithoutSecrets(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !VARIABLES.includes(name)));
}

/** What was typed at prompts. */
export class Secrets {
  /** By id. */
  private readonly accepted = new Map<string, string>();
  /** The latest answer by id and by group. Queued logins try it before it is known to be right. */
  private readonly latest = new Map<string, string>();
  /** The answer to each group's question. */
  private readonly mayShare = new Map<string, boolean>();

  constructor(private readonly prompts: Prompts) {}

  typed(id: string): string | undefined {
    return this.accepted.get(id);
  }

  guesses({ id, given, describe }: SecretRequest, refused = new Set<string>()): Guesses {
    let last: string | undefined;
    let group: string | undefined;
    let questions = 0;
    const untried = (...values: (string | undefined)[]): string | undefined =>
      values.find((it) => it && !refused.has(it));
    const own = (): string | undefined => untried(this.accepted.get(id), ...given, this.latest.get(id));
    const ask = async (): Promise<string | undefined> => {
      const { question, sharing } = await describe();
      group = sharing;
      return this.prompts.inTurn(async (prompter) => {
        const meanwhile = own();
        if (meanwhile !== undefined) return meanwhile;
        const others = sharing && untried(this.accepted.get(sharing), this.latest.get(sharing));
        if (sharing && others) {
          if (!this.mayShare.has(sharing)) this.mayShare.set(sharing, await prompter.confirm(sharing));
          if (this.mayShare.get(sharing)) return others;
        }
        if (questions++ >= MAX_QUESTIONS) return undefined;
        const answer = await prompter.secret(questions > 1 ? `That was refused. ${question}` : question);
        if (answer !== "") this.latest.set(id, answer).set(sharing ?? id, answer);
        return answer || undefined;
      });
    };
    const refuse = (): void => void (last !== undefined && refused.add(last));
    return {
      any: () => this.prompts.canAsk() || own() !== undefined,
      next: async () => {
        refuse();
        last = own() ?? (this.prompts.canAsk() ? await ask() : undefined);
        return last;
      },
      accept: () => {
        if (last !== undefined && !given.includes(last)) this.accepted.set(id, last).set(group ?? id, last);
      },
      refuse,
    };
  }
}
