import { installedDriver } from "../../model/facts/gpus";
import { NodeError } from "../../model/node-error";
import { generationId } from "../../recipes/stack";
import { arrival, arrivalText, type Attempt, notedEvents, type Origin } from "./events";

/** A plan is agreed against what the node ran then. Another run may have had the node's lock since. */
export function refuseIfChanged({ stack, facts }: Attempt, { seen }: Origin): void {
  if (!seen) return;
  const last = notedEvents(facts).at(-1);
  // A job that an earlier run left going may have finished going back.
  const wentBack = last && last.ending !== "done" && last.generation === seen.generation ? [last.from] : [];
  const { current } = facts;
  const driver = installedDriver(facts);
  const hasMoved = ![undefined, seen.generation, generationId(stack), ...wentBack].includes(current);
  const hasOtherDriver =
    stack.driver !== undefined &&
    arrival(facts)?.driver === driver &&
    ![undefined, seen.driver, stack.driver.version].includes(driver);
  if (!hasMoved && !hasOtherDriver) return;
  throw new NodeError(
    `The node has moved to ${hasMoved ? current : `driver ${driver}`} since this run was planned. ${arrivalText(facts)}\n` +
      "  Get that fleet file and lock, and run again. This run left the node as it is.",
  );
}
