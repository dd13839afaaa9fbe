import { describeDifference, type Difference } from "./difference";

/** Receives a node's progress, one line at a time. */
export type Progress = (line: string) => void;

/** Work on a node failed. Its message names the step, the end of its log and where the whole log is. */
export class NodeError extends Error {}

/** Work failed and could not be undone, so the node must not be given jobs. */
export class NodeUnfit extends NodeError {}

/** Throws if any difference is left. `done` names the work that should have repaired them. */
export function failIfStillDiffers(done: string, left: Difference[]): void {
  if (left.length === 0) return;
  throw new NodeError([`${done}, but the node still differs:`, ...left.map(describeDifference)].join("\n  "));
}
