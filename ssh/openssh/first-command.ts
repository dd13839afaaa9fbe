// The ssh that logs in can run one command itself. An audit runs only one, and so needs one process a node.
import { connect } from "node:net";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Channel } from "../channel";
import { polled, whenAborted } from "../login/session";
import type { Master } from "./master";

/**
 * A master exits with its own command, unless a client is connected to its socket. Resolves once the master has
 * answered.
 */
export function holdOpen(socket: string, ended: AbortSignal): Promise<void> {
  const holder = connect(socket)
    .on("error", () => undefined)
    .unref();
  ended.addEventListener("abort", () => holder.destroy());
  return Promise.race([
    new Promise<void>((resolve) => holder.on("data", () => resolve())),
    whenAborted(ended),
  ]);
}

/** Call it before the master can have printed anything. It rejects if sshd refuses the session. */
export async function firstChannel(
  { child, log }: Master,
  ended: AbortSignal,
  isReady: Promise<void>,
): Promise<Channel> {
  const [stdout, stderr] = [child.stdout.pipe(new PassThrough()), child.stderr.pipe(new PassThrough())];
  // If the whole login is over, ssh is about to say why.
  const closed = new Promise((resolve) => child.stdout.on("close", resolve)).then(() =>
    sleep(500, undefined, { ref: false }),
  );
  await isReady;
  const outcome = await polled(
    () => /^debug1: Sending command|^channel \d+: open failed.*/m.exec(log())?.[0],
    ended,
  );
  if (outcome.includes("open failed")) throw new Error(outcome);
  const release = (): void => {
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  };
  return { stdin: child.stdin, stdout, stderr, closed, release };
}
