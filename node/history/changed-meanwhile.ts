import { installedDriver } from "../../model/facts/gpus";
import { NodeError } from "../../model/node-error";
import { generationId } from "../../recipes/stack";
import { arrival, arrivalText, type Attempt, notedEvents, type Origin } from "./events";

/** A plan is approved for what the node ran at that time. Another run may have changed the node since. */
export function refuseIfChanged({ stack, facts }: Attempt, { seen }: Origin): void {
  if (!seen) return;
  const last = notedEvents(facts).at(-1);
  // A job that an earlier run left going may have finished its rollback.
  const wentBack = last && last.ending !== "done" && last.generation === seen.generation ? [last.from] : [];
  const { current } = facts;
  const driver = installedDriver(facts);
  const hasOtherGeneration = ![undefined, seen.generation, generationId(stack), ...wentBack].includes(
    current,
  );
  const hasOtherDriver =
    stack.driver !== undefined &&
    arrival(facts)?.driver === driver &&
    ![undefined, seen.driver, stack.driver.version].includes(driver);
  if (!hasOtherGeneration && !hasOtherDriver) return;
  throw new NodeError(
    `The node has changed to ${hasOtherGeneration ? current : `driver ${driver}`} since this run was planned. ${arrivalText(facts)}\n` +
      "  Pull that fleet file and lock, and run again. This run did not change the node.",
  );
}
