import type { Facts } from "../model/facts/facts";
import type { Difference, Differences, Recipe } from "../model/recipe";
import type { Stack } from "../model/stack";
import type { Step } from "../model/step";
import { apps } from "./apps/install";
import { cleanup, isCleanup } from "./cleanup";
import { cuda } from "./cuda/install";
import { packageFiles } from "./cuda/package-files";
import { cudnn } from "./cudnn/install";
import { drained } from "./driver/drain";
import { driver, loadedDriver } from "./driver/install";
import { abandonedChange, replacedDriver, stagedDriver } from "./driver/replace";
import { environment } from "./environment";
import { finalise } from "./generation/parts";
import { nccl } from "./nccl";
import { openblas } from "./openblas/install";
import { repository } from "./repository";
import { checks, gpuVerification } from "./verify";

/** In the order in which they run. */
const recipes: Recipe[] = [
  abandonedChange,
  repository,
  driver,
  stagedDriver,
  packageFiles,
  cuda,
  cudnn,
  nccl,
  openblas,
  checks,
  apps,
  finalise,
  loadedDriver,
  gpuVerification,
  replacedDriver,
  environment,
  drained,
  cleanup,
];

function recipesFor(stack: Stack): Recipe[] {
  return stack.driverOnly ? [repository, driver, loadedDriver] : recipes;
}

export function differences(stack: Stack, facts: Facts): Differences {
  const found: Differences = { stage: [], switch: [] };
  for (const recipe of recipesFor(stack)) {
    found[recipe.phase].push(
      ...recipe.differences(stack, facts).map((it) => ({ recipe: recipe.name, ...it })),
    );
  }
  return found;
}

/** Whether a difference of the switch's phase takes a switch to mend. Resuming the node and tidying come after it. */
export function needsSwitch(difference: Difference): boolean {
  return difference.recipe !== drained.name && !isCleanup(difference);
}

/** The steps of each recipe of that phase that differs. */
export function steps(phase: keyof Differences, stack: Stack, facts: Facts): Step[] {
  return recipesFor(stack)
    .filter((recipe) => recipe.phase === phase && recipe.differences(stack, facts).length > 0)
    .flatMap((recipe) => recipe.steps(stack, facts));
}
