import { majorOf } from "../../catalog/version";
import { compare, type Mismatch } from "../../model/difference";
import type { Facts } from "../../model/facts/facts";
import type { Step } from "../../model/step";
import { generationCopy, partDifferences } from "../generation/parts";
import { generationId, type Stack } from "../stack";

/** As `partDifferences`, and another release that was copied in under the same soname. Placing the part removes it. */
export function libraryDifferences(part: string, expected: string, stack: Stack, facts: Facts): Mismatch[] {
  const found = partDifferences(part, expected, stack, facts);
  const held = facts.generations[generationId(stack)]?.libraries?.versions[part] ?? [];
  const rivals = held.filter((it) => majorOf(it) === majorOf(expected));
  return found.length > 0 || rivals.length < 2
    ? found
    : compare("part", generationCopy, expected, rivals.join(" and "));
}

/** Copying the toolkit again brings back any copy of a library that someone put into it, over the generation's own. */
export function copiesToolkit(step: Step): boolean {
  return step.script === "recipes/cuda/scripts/copy-toolkit.sh";
}
