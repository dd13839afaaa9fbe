import { Readable } from "node:stream";
import type { Connection, RunOptions, RunResult } from "../../../ssh/connection";

/**
 * Runs a script that starts with the probe, holding its input open: platform/linux/probe/mounts.sh kills what is left of it when
 * that closes. If it still runs `askAfterMs` after it was sent, the node is told to find out which mount hangs.
 */
export async function runWithWatchdog(
  connection: Connection,
  script: string,
  options: RunOptions,
  askAfterMs?: number,
): Promise<RunResult> {
  let timer: NodeJS.Timeout | undefined;
  const stdin = new Readable({
    read(): void {
      if (askAfterMs !== undefined) timer ??= setTimeout(() => this.push("\n"), askAfterMs);
    },
  });
  try {
    return await connection.run(script, {
      ...options,
      stdin,
      inSubshell: true,
      env: { ...options.env, GPUNODE_WATCHDOG: "1" },
    });
  } finally {
    clearTimeout(timer);
  }
}
