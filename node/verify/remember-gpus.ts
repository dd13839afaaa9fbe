// Compares a verification with earlier ones, so that no failure and no GPU is forgotten.
import type { Facts } from "../../model/facts/facts";
import { howToAccept, type KnownGpu, knownGpus, missingGpus } from "../../model/facts/known-gpus";
import type { GpuVerdict, Verification } from "../../model/verification";
import { overallStatus } from "../../recipes/verify/verdict";

function afterVerdict(gpu: KnownGpu, verdict: GpuVerdict | undefined): KnownGpu {
  if (verdict?.status === "passed") return { busId: gpu.busId, pciId: gpu.pciId, name: gpu.name };
  return verdict?.status === "failed" && !verdict.isNodesFault ? { ...gpu, failure: verdict.detail } : gpu;
}

function withPast(verdict: GpuVerdict, gpu: KnownGpu | undefined): GpuVerdict {
  if (gpu?.failure === undefined || verdict.isNodesFault) return verdict;
  if (gpu.isAccepted)
    return {
      ...verdict,
      status: "not-tested",
      detail: `Its failure was accepted with --accept-gpu. ${gpu.failure}`,
    };
  if (verdict.status === "failed") return verdict;
  const detail = `It failed earlier: ${gpu.failure} It could not be tested now. To accept the failure, run ${howToAccept(gpu)}.`;
  return { ...verdict, status: "failed", detail };
}

function vanished(gpu: KnownGpu): GpuVerdict {
  const detail = `Vanished since it was last verified. Check its seating and power. If it was taken out on purpose, run ${howToAccept(gpu)}.`;
  return { busId: gpu.busId, name: gpu.name, status: "failed", detail };
}

/** Returns the verification with earlier failures included, and the node's updated record. */
export function rememberGpus(
  seen: Verification,
  facts: Facts,
): { verification: Verification; known: KnownGpu[] } {
  const at = <T extends { busId: string }>(all: T[], { busId }: { busId: string }): T | undefined =>
    all.find((it) => it.busId === busId);
  const present = knownGpus(facts).present.map((gpu) => afterVerdict(gpu, at(seen.gpus, gpu)));
  const missing = missingGpus(facts);
  const gpus = [...seen.gpus.map((it) => withPast(it, at(present, it))), ...missing.map(vanished)];
  const verification = { ...seen, gpus, status: overallStatus(gpus, seen.problems) };
  return { verification, known: [...present, ...missing] };
}

/** The node's record once the administrator has accepted that these GPUs are gone or have failed. */
export function acceptGpus(facts: Facts, busIds: string[]): KnownGpu[] {
  const { present, missing } = knownGpus(facts);
  return [
    ...present.map((it) =>
      busIds.includes(it.busId) && it.failure !== undefined ? { ...it, isAccepted: true as const } : it,
    ),
    ...missing.filter((it) => !busIds.includes(it.busId)),
  ];
}
