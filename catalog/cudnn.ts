import { describeGpu } from "./architectures";
import data from "./data/cudnn.json";
import type { GpuModel } from "./requirements";
import type { Toolkit } from "./toolkits";
import { compareVersions, isDotted, majorOf, matchesVersion, nearestBelow, seriesOf } from "./version";

export interface Cudnn {
  version: string;
  /** The toolkit that the build is for: `12`, or `10.0`. */
  cuda: string;
}

function rulesOf(version: string): (typeof data.series)[number] {
  return nearestBelow(data.series, version, (it) => it.series);
}

export function isCudnnNewerThanCatalog(version: string): boolean {
  const rules = rulesOf(version);
  return rules === data.series.at(-1) && rules.series !== seriesOf(version);
}

/** The catalog lists series, not builds, so it assumes that a requested exact build exists. */
export function catalogCudnn(requested: string): Cudnn[] {
  return data.series.flatMap(({ series, cuda }) => {
    const version = isDotted(requested) && matchesVersion(requested, series) ? requested : series;
    return cuda.map((toolkit) => ({ version, cuda: toolkit }));
  });
}

/** Why this cuDNN cannot run on one of the GPUs, or nothing if it runs on them all. */
export function cudnnIncompatibility({ version }: Cudnn, gpus: GpuModel[]): string | undefined {
  const { minCapability, maxCapabilityMajor } = rulesOf(version);
  for (const gpu of gpus) {
    const cannot = `cuDNN ${version} cannot run on the ${describeGpu(gpu)}`;
    if (compareVersions(gpu.computeCapability, minCapability) < 0) {
      return `${cannot}: it needs ${minCapability} or higher.`;
    }
    if (majorOf(gpu.computeCapability) > maxCapabilityMajor && !isCudnnNewerThanCatalog(version)) {
      return `${cannot}: the GPU is too new for it.`;
    }
  }
  return undefined;
}

export function isBuiltFor(cudnn: Cudnn, toolkit: Toolkit): boolean {
  // From 8.1, a build for CUDA 11 or later serves its whole major, though its package names one minor.
  const wholeMajor = majorOf(cudnn.cuda) >= 11 && compareVersions(cudnn.version, "8.1") >= 0;
  return wholeMajor
    ? majorOf(cudnn.cuda) === majorOf(toolkit.series)
    : matchesVersion(toolkit.series, cudnn.cuda);
}
