import path from "node:path";
import { partDifferences } from "../generation/parts";
import { partOf } from "../pins";
import type { LibraryFiles, Task } from "../recipe";
import { generationPath } from "../stack";

/** Where build-check.sh puts a library's check. */
export function checkProgram(generation: string, name: string): string {
  return `${generation}/checks/${name}`;
}

/** Compiles a library's own check with the generation's nvcc. It links each of the recipe's `libraries`. */
export function checkTask(name: string, title: string, source: string, { libraries }: LibraryFiles): Task {
  const part = `${name}-check`;
  return {
    name: part,
    phase: "stage",
    differences: (stack, facts) => (partOf(stack, name) ? partDifferences(part, "built", stack, facts) : []),
    steps: (stack) => [
      {
        title: `compile the check of ${title}`,
        script: "recipes/library/build-check.sh",
        args: [
          generationPath(stack),
          name,
          path.posix.basename(source),
          ...stack.gencode.flatMap((it) => ["-gencode", it]),
          ...libraries.map((it) => `-l${it}`),
        ],
        attachments: [source, "recipes/library/check.h", "recipes/verify/errors.h"],
      },
    ],
    findingCode: () => "toolkit-damaged",
  };
}
