// Ctrl-C and SIGTERM, for the commands that change nodes.
import { constants } from "node:os";

export class Interrupted extends Error {
  readonly exitCode: number;

  constructor(signal: "SIGINT" | "SIGTERM", message = "Interrupted.") {
    super(message);
    this.exitCode = 128 + constants.signals[signal];
  }
}

const interruption = new AbortController();
let mayHaveChangedNodes = false;
let isDeferred = false;

/** From here on a signal is thrown as `Interrupted`, unless it comes within `deferringInterrupts`. */
export function watchSignals(): void {
  let firstAt: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      // npm and sudo pass on the signal that the terminal has sent already.
      if (firstAt !== undefined && Date.now() - firstAt < 1000) return;
      const isFirst = firstAt === undefined;
      firstAt ??= Date.now();
      if (isFirst && isDeferred) return interruption.abort(new Interrupted(signal));
      const left = mayHaveChangedNodes
        ? "A node may be left half-way, or drained. `gpunode plan` shows what is left to do."
        : "No node was changed.";
      throw new Interrupted(signal, `Interrupted. ${left}`);
    });
  }
}

/**
 * For work that changes nodes. The first signal aborts `signal`, so that the work can stop and report each node's
 * state.
 */
export async function deferringInterrupts<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  mayHaveChangedNodes = isDeferred = true;
  try {
    return await work(interruption.signal);
  } finally {
    isDeferred = false;
  }
}
