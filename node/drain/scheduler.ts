/** The node is not to be changed now. Its message is the reason. */
export class Deferred extends Error {}

export interface Scheduler {
  /** Stops new jobs, unless someone else already has. It writes the drain note first. */
  drain(secondsLeft: number): Promise<void>;
  /** Describes the jobs that still run. */
  jobs(): Promise<string[]>;
  /** Ends what `jobs` last named, where it can. */
  cancelJobs(): Promise<void>;
}
