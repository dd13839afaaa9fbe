import pLimit from "p-limit";
import type { Prompter } from "../prompter";

interface Timer {
  leftMs: number;
  since: number;
  expire: () => void;
  handle?: NodeJS.Timeout;
  isHeld?: boolean;
}

export interface Countdown {
  cancel(): void;
  /** Stops the clock, or lets it go on. */
  hold(isHeld: boolean): void;
}

const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/** Lets one question be asked at a time, and stops the pool's clocks while it is open. */
export class Prompts {
  private readonly queue = pLimit(1);
  private readonly timers = new Set<Timer>();
  private open = false;
  private interruption?: { error: unknown };

  constructor(private readonly prompter?: Prompter) {}

  canAsk(): boolean {
    return this.prompter !== undefined;
  }

  /** Undefined when there is nobody to ask. */
  async inTurn<T>(ask: (prompter: Prompter) => Promise<T>): Promise<T | undefined> {
    const { prompter } = this;
    if (!prompter) return undefined;
    return this.queue(async () => {
      // Someone who pressed Ctrl-C at one node's question does not want the next node's.
      if (this.interruption) throw this.interruption.error;
      this.open = true;
      for (const timer of this.timers) this.stop(timer);
      try {
        return await ask(prompter);
      } catch (error) {
        this.interruption = { error };
        throw error;
      } finally {
        this.open = false;
        for (const timer of this.timers) this.start(timer);
      }
    });
  }

  /** A timeout that does not count time spent at a prompt. Returns the function that cancels it. */
  after(ms: number, action: () => void): () => void {
    return this.countdown(ms, action).cancel;
  }

  countdown(ms: number, action: () => void): Countdown {
    const cancel = (): void => {
      clearTimeout(timer.handle);
      this.timers.delete(timer);
    };
    const expire = (): void => {
      cancel();
      action();
    };
    const timer: Timer = { leftMs: Math.min(ms, LONGEST_TIMEOUT_MS), since: 0, expire };
    this.timers.add(timer);
    this.start(timer);
    const hold = (isHeld: boolean): void => {
      this.stop(timer);
      timer.isHeld = isHeld;
      if (this.timers.has(timer)) this.start(timer);
    };
    return { cancel, hold };
  }

  private stop(timer: Timer): void {
    if (!timer.handle) return;
    clearTimeout(timer.handle);
    timer.handle = undefined;
    timer.leftMs -= performance.now() - timer.since;
  }

  private start(timer: Timer): void {
    if (this.open || timer.isHeld) return;
    timer.since = performance.now();
    timer.handle = setTimeout(timer.expire, Math.max(timer.leftMs, 0));
  }
}
