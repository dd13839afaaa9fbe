/** The node is not to be changed now. Its message is the reason. */
export class Deferred extends Error {}

/** What gives a node its jobs. */
export interface Scheduler {
  /** Stops new jobs from coming, unless someone else has. It notes the drain before it makes it. */
  drain(secondsLeft: number): Promise<void>;
  /** What still runs, in words. */
  jobs(): Promise<string[]>;
  /** Ends what `jobs` last named, where it can. */
  cancelJobs(): Promise<void>;
}
