// Runs commands over a control socket, each through an ssh process of its own.
import { lstatSync } from "node:fs";
import { connect } from "node:net";
import path from "node:path";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { tailLine } from "../../system/sanitise";
import type { Channel } from "../channel";
import { environmentWithoutSecrets } from "../login/secrets";
import type { Session } from "../login/session";
import { noAnswer, Unreachable } from "../login/unreachable";
import { asOptions } from "./config";
import { withoutDebugLines } from "./failure";
import { spawnWatched } from "./run-folder";

/** If the socket does not work, ssh would silently log in again. A ProxyCommand that always fails prevents that. */
export const NO_NEW_LOGIN = asOptions(["ControlMaster=no", "ProxyCommand=false", "BatchMode=yes"]);

/** A login that is not ours may have died unnoticed, as when a laptop has slept. */
const BORROWED_SECONDS = 10;
/** The exit code of ssh's own failures. */
const SSH_FAILED = 255;

/** The options with which ssh uses this socket, and no config. */
export function overSocket(socket: string): string[] {
  return ["ssh", "-F", "/dev/null", "-T", "-S", socket.replaceAll("%", "%%"), ...NO_NEW_LOGIN];
}

export function isListening(socket: string): Promise<boolean> {
  return new Promise((resolve) => {
    const probe = connect(socket, () => resolve(Boolean(probe.destroy()))).on("error", () => resolve(false));
  });
}

/** Another account could have re-created a deleted folder under the same name. */
export function isInOwnFolder(socket: string): boolean {
  try {
    const { uid, mode } = lstatSync(path.dirname(socket));
    return uid === process.getuid?.() && (mode & 0o077) === 0;
  } catch {
    return false;
  }
}

/** For an ssh that runs a script, which gets the node's own locale whatever `SendEnv` says. */
export function environment(): NodeJS.ProcessEnv {
  return Object.fromEntries(
    Object.entries(environmentWithoutSecrets()).filter(([it]) => !/^(LANG|LC_)/.test(it)),
  );
}

/** The login behind a control socket. `client` ends with `-- host`. */
export class MuxSession implements Session {
  readonly ended: AbortSignal;
  private early?: { command: string; channel: Promise<Channel> };

  constructor(
    readonly client: string[],
    private readonly life: AbortController,
    readonly isBorrowed: boolean,
    readonly log?: () => string,
  ) {
    this.ended = life.signal;
  }

  /** Keeps a command that has been started ahead of time for the `open` that will ask for it. */
  keep(command: string, channel: Promise<Channel>): void {
    channel.catch(() => undefined);
    this.early = { command, channel };
  }

  async open(command: string, signal: AbortSignal): Promise<Channel> {
    const early = this.early?.command === command ? this.early.channel : undefined;
    if (early) this.early = undefined;
    const channel = await (early ?? this.start(command, signal));
    const release: Channel["release"] = (kill, group) => {
      if (kill && group !== undefined && !this.ended.aborted) this.terminate(group);
      channel.release(kill);
    };
    return { ...channel, release };
  }

  start(command: string, signal: AbortSignal): Promise<Channel> {
    for (const it of [this.ended, signal]) it.throwIfAborted();
    // Only ssh's debugging lines tell that sshd has granted the session. There are none after that one.
    const argv = ["ssh", "-o", "LogLevel=DEBUG1", ...this.client.slice(1), command];
    const { child, stop } = spawnWatched(argv, environment());
    // Node.js would drop what a child that has ended printed before anyone listened.
    const [stdout, stderr] = [child.stdout.pipe(new PassThrough()), new PassThrough()];
    let [said, isOpen] = ["", false];
    const letGo = (): void => {
      this.ended.removeEventListener("abort", letGo);
      stop();
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    };
    this.ended.addEventListener("abort", letGo);
    signal.addEventListener("abort", letGo);

    const closed = new Promise<number | null>((resolve) => child.on("close", resolve)).then(async (code) => {
      if (code === SSH_FAILED) await this.afterFailure(said, isOpen, signal);
    });
    return new Promise((resolve, reject) => {
      const giveUp = (): void => this.life.abort(noAnswer(BORROWED_SECONDS));
      const timer = this.isBorrowed ? setTimeout(giveUp, BORROWED_SECONDS * 1000).unref() : undefined;
      const settle = (): void => {
        clearTimeout(timer);
        signal.removeEventListener("abort", letGo);
      };
      const listen = (chunk: Buffer): void => {
        said += chunk.toString();
        if (!/master session id: \d+\r?\n/.test(said)) return;
        isOpen = true;
        settle();
        stderr.write(said.replace(/(debug1: |OpenSSH_).*\r?\n/g, ""));
        child.stderr.off("data", listen).pipe(stderr);
        resolve({ stdin: child.stdin, stdout, stderr, closed, release: letGo });
      };
      child.stderr.on("data", listen);
      void closed.then(() => {
        if (isOpen) return;
        settle();
        letGo();
        reject(new Error(tailLine(/.*request failed.*/.exec(said)?.[0] ?? withoutDebugLines(said))));
      });
    });
  }

  /** Finds out whether the login itself is over. */
  private async afterFailure(said: string, wasOpen: boolean, signal: AbortSignal): Promise<void> {
    if (signal.aborted || this.ended.aborted || /session request failed/i.test(said)) return;
    // If our own master has died, its log will soon give the reason.
    if (!this.isBorrowed)
      await sleep(500, undefined, { ref: false, signal: this.ended }).catch(() => undefined);
    if (!wasOpen) this.life.abort(new Unreachable("its control socket is closed"));
  }

  /** ssh cannot send a signal, and sshd leaves a command running when its session is closed. */
  private terminate(group: number): void {
    try {
      const { child } = spawnWatched(
        [...this.client, `exec /bin/sh -c 'kill -TERM -${group}'`],
        environment(),
      );
      for (const pipe of [child.stdout, child.stderr]) pipe.resume();
      child.stdin.end();
    } catch {
      // The run has failed already, for a better reason.
    }
  }
}
