// What the ways to log in have in common.
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Channel } from "../channel";
import type { Account, Memory } from "./answers";

/** A login that is open. */
export interface Session {
  /** Aborted, with the cause, when the login is over. */
  ended: AbortSignal;
  /** Rejects if sshd refuses to start one more command, and then nothing was sent. */
  open(command: string, signal: AbortSignal): Promise<Channel>;
  /** The start of an ssh command line that uses this login and never makes another. Absent for node-ssh. */
  client?: string[];
  /** The login is the user's own or another process's, and is never closed from here. */
  isBorrowed?: boolean;
  /** What the ssh of a login of our own has logged. */
  log?: () => string;
}

/** One attempt to log in. */
export interface Attempt {
  account: Account;
  memory: Memory;
  /** It is aborted with the cause when the attempt or its login ends, which frees all that the attempt holds. */
  life: AbortController;
  /** The command that leads through the jump host to the `[host]:port` that is appended. */
  tunnel?: string[];
  /** Whether a jump host or a ProxyCommand is on the way. */
  isProxied: boolean;
  connectSeconds: number;
  aliveSeconds: number;
  aliveCount: number;
  /** How far the connection has come. Each login method sets this. */
  progress(): "dialling" | "connected" | "answered";
}

/** Rejects with the cause once `signal` is aborted. */
export function whenAborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason));
  });
}

/** A controller that is aborted with `parent`, if not before. */
export function lifeWithin(parent: AbortSignal): AbortController {
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  if (parent.aborted) life.abort(parent.reason);
  const follow = (): void => life.abort(parent.reason);
  parent.addEventListener("abort", follow);
  life.signal.addEventListener("abort", () => parent.removeEventListener("abort", follow));
  return life;
}

/** Polls until there is a value: often at first, then less often. */
export async function polled<T>(look: () => T | undefined | false, signal: AbortSignal): Promise<T> {
  for (const began = performance.now(); ;) {
    signal.throwIfAborted();
    const value = look();
    if (value) return value;
    await sleep(Math.min(10 + (performance.now() - began) / 20, 250), undefined, { ref: false });
  }
}
