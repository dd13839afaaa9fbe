import { describeGpu } from "../../catalog/architectures";
import data from "../../catalog/data/tensorrt.json";
import { compareVersions, majorOf, nearestBelow } from "../../catalog/version";
import type { LibraryHost, Misfit } from "../library/resolve";

/** Why a release of TensorRT cannot be used on a node. One that is newer than the catalog is taken to be like its last. */
export function misfit(version: string, { gpus, cudnn }: LibraryHost): Misfit | undefined {
  const series = nearestBelow(data.series, version, (it) => it.from);
  // Earlier releases lack the calls that check.cpp makes.
  if (compareVersions(version, series.from) < 0)
    return { reason: `is older than ${series.from}, the first release that gpunode can verify` };

  const { minCapability, maxCapability } = series;
  const tooOld = gpus.find((it) => compareVersions(it.computeCapability, minCapability) < 0);
  if (tooOld)
    return {
      reason: `cannot run on ${describeGpu(tooOld)}. It needs compute capability ${minCapability} or newer`,
    };
  const tooNew = gpus.find((it) => maxCapability && compareVersions(it.computeCapability, maxCapability) > 0);
  if (tooNew)
    return {
      reason: `cannot run on ${describeGpu(tooNew)}. It supports compute capability ${maxCapability} at most`,
    };

  if (series.cudnn === undefined || (cudnn !== undefined && majorOf(cudnn) === series.cudnn))
    return undefined;
  return {
    reason: `needs cuDNN ${series.cudnn}, but this node's stack has ${cudnn === undefined ? "none" : `cuDNN ${cudnn}`}`,
    fix: `Set \`cudnn: ${series.cudnn}\` to use this release.`,
  };
}
