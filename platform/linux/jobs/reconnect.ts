import { setTimeout as sleep } from "node:timers/promises";
import { SshError } from "../../../ssh/connection";

export function isLinkFailure(error: unknown): error is SshError {
  return error instanceof SshError && ["unreachable", "lost", "timeout"].includes(error.kind);
}

/** Tries again for as long as it is the connection that fails, up to the deadline. */
export async function whenReachable<T>(seconds: number, attempt: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!isLinkFailure(error) || Date.now() > deadline) throw error;
      await sleep(1000);
    }
  }
}
