import type { NodeResult } from "./node-events";

/** The Pulumi engine could not be had, or a run of it failed. Its message names the cause and the fix. */
export class EngineError extends Error {}

/** Something on this machine ended a run that may have changed nodes. */
export class RunCutOff extends EngineError {
  constructor(
    override readonly cause: Error,
    readonly results: NodeResult[],
  ) {
    super(cause.message);
  }
}
