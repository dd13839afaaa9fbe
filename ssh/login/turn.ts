import type { Limit } from "p-limit";

/** One link's position in the queue for handshakes. */
export class Turn {
  private readonly listeners = new Set<(isQueued: boolean) => void>();
  private isQueued = false;

  watch(listener: (isQueued: boolean) => void, signal: AbortSignal): void {
    this.listeners.add(listener);
    signal.addEventListener("abort", () => this.listeners.delete(listener));
    if (this.isQueued) listener(true);
  }

  /** Counts the time of this machine's own work as time in the queue. */
  wait<T>(work: Promise<T>): Promise<T> {
    this.tell(true);
    return work.finally(() => this.tell(false));
  }

  /**
   * `watch` may free the turn while the work continues, so that hung machines do not delay others. It returns a
   * function that stops watching.
   */
  take<T>(queue: Limit, work: () => Promise<T>, watch?: (free: () => void) => () => void): Promise<T> {
    this.tell(true);
    return new Promise((resolve, reject) => {
      const hold = (free: () => void): void => {
        this.tell(false);
        const endWatch = watch?.(free);
        void Promise.resolve()
          .then(work)
          .then(resolve, reject)
          .finally(() => {
            endWatch?.();
            free();
          });
      };
      void queue(() => new Promise<void>(hold));
    });
  }

  private tell(isQueued: boolean): void {
    this.isQueued = isQueued;
    for (const listener of this.listeners) listener(isQueued);
  }
}
