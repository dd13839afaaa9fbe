import { describeDifference, type Difference } from "./difference";

/** Told one line at a time what is happening on a node. */
export type Progress = (line: string) => void;

/** Work on a node failed. Its message names the step, the end of its log and where the whole log is. */
export class NodeError extends Error {}

/** Work failed and could not be undone, so the node must not be given jobs. */
export class NodeUnfit extends NodeError {}

/** Throws if anything is left to repair after work that should have left nothing. `done` says what work. */
export function failIfStillDiffers(done: string, left: Difference[]): void {
  if (left.length === 0) return;
  throw new NodeError([`${done}, but the node still differs:`, ...left.map(describeDifference)].join("\n  "));
}
