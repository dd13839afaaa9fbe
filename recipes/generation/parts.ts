import { majorOf } from "../../catalog/version";
import type { Facts } from "../../model/facts/facts";
import type { PinnedPackage } from "../../model/pins";
import { compare, type Mismatch, type Recipe, subjects } from "../../model/recipe";
import { generationContent, generationId, generationPath, type Stack } from "../../model/stack";
import type { Step } from "../../model/step";
import { manifestText } from "./public-manifest";

/** Whether a recipe's files are in the stack's generation, as it left them. */
export function partDifferences(part: string, expected: string, stack: Stack, facts: Facts): Mismatch[] {
  const state = facts.generations[generationId(stack)]?.parts[part];
  return compare(`${subjects.inGeneration}copy`, expected, state === "whole" ? expected : state);
}

/** As `partDifferences`, and another release that was copied in under the same soname. Placing the part removes it. */
export function libraryDifferences(
  part: "cudnn" | "nccl",
  expected: string,
  stack: Stack,
  facts: Facts,
): Mismatch[] {
  const found = partDifferences(part, expected, stack, facts);
  const held = facts.generations[generationId(stack)]?.libraries?.[part] ?? [];
  const rivals = held.filter((it) => majorOf(it) === majorOf(expected));
  return found.length > 0 || rivals.length < 2
    ? found
    : compare(`${subjects.inGeneration}copy`, expected, rivals.join(" and "));
}

/** For a part whose files are hard links of packages' own. Nothing unless it is damaged. */
export function repairSteps(part: string, packages: PinnedPackage[], stack: Stack, facts: Facts): Step[] {
  if (packages.length === 0 || facts.generations[generationId(stack)]?.parts[part] !== "damaged") return [];
  return [
    {
      title: "reinstall any package that is damaged",
      script: "platform/apt/install/reinstall-damaged.sh",
      args: packages.map(({ name }) => name),
    },
  ];
}

function manifest(stack: Stack): string {
  return manifestText({ format: 1, id: generationId(stack), ...generationContent(stack) }, stack);
}

/** The last recipe to stage. A generation with no manifest is never made current. */
export const finalise: Recipe = {
  name: "generation",
  phase: "stage",
  differences: (stack, facts) => {
    const id = generationId(stack);
    return compare("the manifest", id, facts.generations[id]?.sealed ? id : undefined);
  },
  steps: (stack) => [
    {
      title: "seal the generation",
      script: "recipes/generation/scripts/finalise.sh",
      args: [generationPath(stack), manifest(stack)],
    },
  ],
};
