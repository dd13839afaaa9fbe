// This process's private folder, and the child processes that must not outlive it.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import path from "node:path";
import { packageFile } from "../../system/package-file";
import { SshError } from "../connection";
import { environmentWithoutSecrets } from "../login/secrets";

/**
 * A socket's path may have 103 bytes, of which gpunode and ssh add up to 55. ssh and the shell of a ProxyCommand
 * would expand `%`, `$` and spaces.
 */
const FIT_FOR_SOCKETS = /^\/[\w./-]{0,47}$/;

let current: { folder: string; watchdog: Socket } | undefined;

function makeFolder(): string {
  const parent = FIT_FOR_SOCKETS.test(tmpdir()) ? tmpdir() : "/tmp";
  try {
    return mkdtempSync(path.join(parent, "gpunode-"));
  } catch (error) {
    const fix = "Set TMPDIR to a short path that you may write to.";
    throw new SshError("config", `Cannot make a folder in ${parent}: ${(error as Error).message}. ${fix}`);
  }
}

function start(): NonNullable<typeof current> {
  if (current) return current;
  const folder = makeFolder();
  const child = spawn("/bin/sh", [packageFile("ssh/openssh/watchdog.sh"), folder], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: environmentWithoutSecrets(),
  });
  child.unref();
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  const watchdog = (child.stdin as Socket).on("error", () => undefined).unref();
  return (current = { folder, watchdog });
}

/** A folder that only this user can enter. It is made on first use, and removed when the process ends. */
export function runFolder(): string {
  return start().folder;
}

export interface Watched {
  child: ChildProcessWithoutNullStreams;
  /** Ends it, with all that it started. */
  stop(): void;
}

/** Starts a program that neither keeps this process alive nor outlives it, and that Ctrl-C does not reach. */
export function spawnWatched([program = "", ...args]: string[], env: NodeJS.ProcessEnv): Watched {
  const { watchdog } = start();
  const child = spawn(program, args, { detached: true, env });
  let { pid } = child;
  if (pid === undefined) {
    child.on("error", () => undefined);
    const fix = "Check the limits on open files and processes (`ulimit -n`, `ulimit -u`).";
    throw new SshError("unreachable", `Cannot start ${program} on this machine. ${fix}`);
  }
  watchdog.write(`+ ${pid}\n`);
  const stop = (): void => {
    try {
      if (pid !== undefined) process.kill(-pid, "SIGTERM");
    } catch {
      // The whole group has ended already.
    }
  };
  child.on("exit", () => {
    stop();
    watchdog.write(`- ${pid}\n`);
    pid = undefined;
  });
  child.unref();
  for (const pipe of [child.stdin, child.stdout, child.stderr])
    (pipe as Socket).on("error", () => undefined).unref();
  return { child, stop };
}
