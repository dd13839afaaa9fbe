import { compare, type Mismatch } from "../../model/difference";
import type { Facts } from "../../model/facts/facts";
import { ownGpus } from "../../model/facts/gpus";
import { acceptedGpus, failedGpus, missingGpus } from "../../model/facts/known-gpus";
import type { Step } from "../../model/step";
import { platformOf } from "../../platform";
import { digest } from "../../system/digest";
import { isVerifiableNow } from "../driver/change";
import { partDifferences } from "../generation/parts";
import type { Task } from "../recipe";
import { generationId, generationPath, type Stack } from "../stack";

function driverCheckSteps(stack: Stack, facts: Facts): Step[] {
  const { packages } = platformOf(facts);
  const compiler = packages.names.compiler();
  return [
    ...(facts.packages[compiler] ? [] : [packages.installStep("install a compiler", [compiler])]),
    {
      title: "compile the GPU check",
      script: "recipes/verify/build-driver-check.sh",
      args: [generationPath(stack)],
      attachments: ["recipes/verify/driver-check.c"],
    },
  ];
}

/** The programs that verify a generation, compiled by its own nvcc if it has one. */
export const checks: Task = {
  name: "checks",
  phase: "stage",
  differences: (stack, facts) => partDifferences("checks", "built", stack, facts),
  steps: (stack, facts) =>
    !stack.cuda
      ? driverCheckSteps(stack, facts)
      : [
          {
            title: "compile the GPU checks",
            script: "recipes/verify/build-checks.sh",
            args: [
              generationPath(stack),
              stack.cudnn ? "yes" : "no",
              stack.openblas ? "yes" : "no",
              ...stack.gencode,
            ],
            attachments: ["recipes/verify/"],
          },
        ],
  findingCode: () => "toolkit-damaged",
};

/** A verification is valid only for the driver and the GPUs that it ran on. */
export function verifiedHardware({ driver, gpus }: Facts): string {
  return digest([driver.loaded, gpus.map(({ busId, pciId }) => [busId, pciId])]);
}

const statusTexts = new Map([
  [undefined, "not run yet"],
  ["not-tested", "not run on any GPU"],
  ["partly-verified", "passed on only some GPUs"],
]);

const unverified = (actual?: string): Mismatch[] =>
  compare("verification", "GPU verification", "passed on every GPU", actual);

/** It has no steps: the checks run as the login user, outside any job, to show that users can compute. */
export const gpuVerification: Task = {
  name: "verification",
  phase: "stage",
  differences: (stack, facts) => {
    if (!isVerifiableNow(stack, facts)) return [];
    const broken = [
      ...missingGpus(facts).flatMap(({ busId }) =>
        compare("verification", `GPU ${busId}`, "on the bus", undefined),
      ),
      ...failedGpus(facts).flatMap(({ busId }) =>
        compare("verification", `GPU ${busId}`, "verified", "failed"),
      ),
    ];
    if (broken.length > 0) return broken;
    const last = facts.generations[generationId(stack)]?.verification;
    if (last && last.subject !== verifiedHardware(facts)) {
      return unverified("not run since the driver or the GPUs changed");
    }
    // A GPU that is split by MIG, passed through or accepted as failed must not keep a node out of date. One that
    // was only busy is tried again.
    const hasUntestable =
      ownGpus(facts).length < facts.gpus.length ||
      facts.gpus.some((gpu) => gpu.mig) ||
      acceptedGpus(facts).length > 0;
    const status = last?.status;
    if (status === "verified" || (status === "partly-verified" && hasUntestable)) return [];
    return unverified(statusTexts.get(status) ?? status);
  },
  steps: () => [],
  findingCode: () => "unverified",
};
