import { describeDifference, type Difference } from "../recipes/recipe";
import type { Settings } from "../recipes/settings";
import type { Origin } from "./history";
import type { Verification } from "./verdict";

/** Told one line at a time what is happening on a node. */
export type Progress = (line: string) => void;

/** What the operator allows and asks of one run on one node. Plain JSON, with no secret. */
export interface Policy extends Pick<Settings, "replaceDriver" | "drain" | "keep"> {
  /** The node's name in the fleet. */
  name?: string;
  origin?: Origin;
  /** Tells this fleet from the operator's others. Builds are shared only within it. */
  fleet?: string;
}

export interface ApplyOptions extends Policy {
  /** Whether the node may be rebooted to load a driver. */
  reboot: boolean;
  progress: Progress;
}

export type Outcome =
  /** `verification` is absent when there was nothing to do, and so nothing was run. */
  | { status: "done"; changed: boolean; verification?: Verification }
  /** It cannot go on until someone acts, by rebooting for one. The node runs what it ran before. */
  | { status: "pending"; reason: string; cause?: "deferred" | "unreachable" };

/** Work on a node failed. Its message names the step, the end of its log and where the whole log is. */
export class NodeError extends Error {}

/** Work failed and could not be undone, so the node must not be given jobs. */
export class NodeUnfit extends NodeError {}

/** Throws if anything is left to mend after work that should have left nothing. `done` says what work. */
export function failIfStillDiffers(done: string, left: Difference[]): void {
  if (left.length === 0) return;
  throw new NodeError([`${done}, but the node still differs:`, ...left.map(describeDifference)].join("\n  "));
}
