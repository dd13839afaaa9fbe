import type { Recipe } from "../../model/recipe";
import { digest, generationPath } from "../../model/stack";
import { packageArgument } from "../../model/step";
import { libraryDifferences } from "../generation/parts";

export const nccl: Recipe = {
  name: "nccl",
  phase: "stage",
  differences: (stack, facts) =>
    stack.nccl ? libraryDifferences("nccl", stack.nccl.version, stack, facts) : [],
  steps: (stack, facts) => {
    if (!stack.nccl) return [];
    const { version, packages } = stack.nccl;
    const key = `nccl-${digest(stack.nccl)}`;
    return [
      {
        title: `put NCCL ${version} in the generation`,
        script: "recipes/library/unpack-library.sh",
        args: [generationPath(stack), key, ...packages.map(packageArgument)],
        unpacks: facts.keptParts.includes(key) ? [] : packages,
      },
    ];
  },
};
