import type { Facts } from "../facts/facts";
import { apps } from "./apps";
import { cuda } from "./cuda";
import { cudnn } from "./cudnn";
import { drained } from "./drain";
import { driver, loadedDriver } from "./driver";
import { environment } from "./environment";
import { seal } from "./generation";
import { nccl } from "./nccl";
import { openblas } from "./openblas";
import { packageFiles } from "./package-files";
import type { Difference, Differences, Recipe } from "./recipe";
import { abandonedChange, replacedDriver, stagedDriver } from "./replace-driver";
import { repository } from "./repository";
import type { Stack } from "./stack";
import type { Step } from "./step";
import { isTidying, tidying } from "./tidying";
import { checks, proof } from "./verification";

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
  seal,
  loadedDriver,
  proof,
  replacedDriver,
  environment,
  drained,
  tidying,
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
  return difference.recipe !== drained.name && !isTidying(difference);
}

/** The steps of each recipe of that phase that differs. */
export function steps(phase: keyof Differences, stack: Stack, facts: Facts): Step[] {
  return recipesFor(stack)
    .filter((recipe) => recipe.phase === phase && recipe.differences(stack, facts).length > 0)
    .flatMap((recipe) => recipe.steps(stack, facts));
}
