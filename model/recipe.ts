import type { Facts } from "./facts/facts";
import type { Stack } from "./stack";
import type { Step } from "./step";

/** One way in which a node is not as its stack says. */
export interface Difference {
  recipe: string;
  /** What differs: a package, a file, a service. */
  subject: string;
  expected: string;
  /** Null where it is missing. */
  actual: string | null;
}

/** The words of subjects by which audit tells one difference from another. */
export const subjects = {
  driver: "the driver",
  currentGeneration: "the current generation",
  lastSwitch: "the last switch",
  /** Before a package's name. */
  pinOn: "the pin on ",
  /** Before the name of something in a generation. */
  inGeneration: "the generation's ",
  /** After a library's name. */
  inLoaderCache: " in the loader's cache",
} as const;

export interface Differences {
  /** What staging would mend, beside the running stack. */
  stage: Difference[];
  /** What making the generation current would mend. */
  switch: Difference[];
}

export function describeDifference({ recipe, subject, expected, actual }: Difference): string {
  return `${recipe}: ${subject} is ${actual ?? "missing"}, should be ${expected}`;
}

export type Mismatch = Omit<Difference, "recipe">;

/** One thing on a node. Plan, refresh and apply all ask it the same question, so they cannot disagree. */
export interface Recipe {
  name: string;
  phase: keyof Differences;
  differences(stack: Stack, facts: Facts): Mismatch[];
  /**
   * Asked only when there is a difference. The facts are from before the job, so a step must be safe to run
   * again and must check for itself whatever an earlier step may have changed.
   */
  steps(stack: Stack, facts: Facts): Step[];
}

/** No mismatch when the two agree. */
export function compare(subject: string, expected: string, actual: string | undefined): Mismatch[] {
  return expected === actual ? [] : [{ subject, expected, actual: actual ?? null }];
}
