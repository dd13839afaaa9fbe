import { describeMissing, missingGpus } from "../facts/known-gpus";
import { differences, steps } from "../recipes";
import { loadedDriver } from "../recipes/driver";
import { isProvableNow } from "../recipes/driver-change";
import { concealingSteps } from "../recipes/public-manifest";
import { abandonedChange } from "../recipes/replace-driver";
import { generationId, type Stack } from "../recipes/stack";
import { proof } from "../recipes/verification";
import type { Connection } from "../ssh/connection";
import { runSharingBuilds } from "./artifacts";
import { checkConsent, undoAbandonedChange } from "./change-driver";
import { recorded } from "./history";
import { JobRunner } from "./job";
import { loadDriver } from "./load-driver";
import { obstacles } from "./obstacles";
import { type ApplyOptions, failIfStillDiffers, NodeError, type Outcome } from "./outcome";
import { presentable } from "./presentable";
import { probe } from "./probe";
import { failures, prove } from "./prove";

/** Installs, builds and proves a generation beside the one in use. It leaves that, and a working driver, as they are. */
export async function stage(connection: Connection, stack: Stack, options: ApplyOptions): Promise<Outcome> {
  if (differences(stack, await probe(connection)).stage.length === 0)
    return { status: "done", changed: false };
  const underLock = async (jobs: JobRunner): Promise<Outcome> => {
    let facts = await probe(connection);
    const isUndone = abandonedChange.differences(stack, facts).length > 0;
    if (isUndone) {
      const outcome = await undoAbandonedChange({ connection, jobs, options });
      if (outcome.status === "pending") return outcome;
      facts = await probe(connection);
    }
    checkConsent(stack, facts, options);
    const work = steps("stage", stack, facts);
    const [obstacle] = obstacles(stack, facts, work);
    if (obstacle) throw new NodeError(`${obstacle.reason}\n  ${obstacle.fix}\n  Nothing was changed.`);

    return recorded(connection, { phase: "stage", stack, facts }, options, async () => {
      // Here too, since staging that fails or waits is followed by no tidying.
      await jobs.run(concealingSteps(facts));
      const { fleet, progress } = options;
      await runSharingBuilds({ connection, jobs, proxy: stack.proxy, fleet, progress }, work);
      if (work.length > 0) facts = await probe(connection);
      const needsLoading = loadedDriver.differences(stack, facts).length > 0;
      if (needsLoading) {
        const reason = await loadDriver(connection, jobs.lock, stack, facts, options);
        if (reason !== undefined) return { status: "pending", reason };
        facts = await probe(connection);
      }
      const left = differences(stack, facts).stage.filter(({ recipe }) => recipe !== proof.name);
      failIfStillDiffers("Every step ran", left);

      if (stack.driverOnly) {
        return {
          status: "pending",
          reason: "The driver is loaded and can now name the card. Run again for the toolkit.",
        };
      }

      const changed = work.length > 0 || needsLoading || isUndone;
      if (!isProvableNow(stack, facts)) {
        // The node would be drained for a driver that is sure to fail verification.
        const [gone] = missingGpus(facts);
        if (gone) throw new NodeError(`${presentable(describeMissing(gone))}\n  The driver was not changed.`);
        return { status: "done", changed };
      }

      options.progress("verify the generation on each GPU");
      const verification = await prove(connection, stack, facts);
      if (verification.status === "failed") {
        const id = generationId(stack);
        const effect = facts.current === id ? "It is the current one" : "It was not made current";
        throw new NodeError(`Generation ${id} failed verification. ${effect}.\n${failures(verification)}`);
      }
      return { status: "done", changed, verification };
    });
  };
  return JobRunner.with(connection, options.progress, underLock, stack.mirror?.location);
}
