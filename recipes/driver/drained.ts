import type { Task } from "../recipe";

/** A node that a run drained and has not resumed. It has no step: resuming may need the controller. */
export const drained: Task = {
  name: "drain",
  phase: "switch",
  differences: (_, { notes }) =>
    notes.drain === undefined
      ? []
      : [{ kind: "unfinished", subject: "the node", expected: "in service", actual: "drained by gpunode" }],
  steps: () => [],
  findingCode: () => "change-unfinished",
};
