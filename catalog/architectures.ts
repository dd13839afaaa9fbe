import data from "./data/architectures.json";
import type { GpuModel, KernelModules } from "./requirements";
import { compareVersions, nearestBelow } from "./version";

/** What a GPU requires of the driver. */
export interface DriverNeeds {
  firstBranch: number;
  lastBranch: number;
  modules?: KernelModules;
}

const rows = data.architectures
  .flatMap((architecture) => architecture.capabilities.map((capability) => ({ ...architecture, capability })))
  .sort((a, b) => compareVersions(a.capability, b.capability));

export function isKnownCapability(capability: string): boolean {
  return rows.some((row) => row.capability === capability);
}

/** A capability that the catalog lacks takes the needs of the nearest one below it. */
export function driverNeeds(gpu: GpuModel): DriverNeeds {
  const row = nearestBelow(rows, gpu.computeCapability, (it) => it.capability);
  // Grace Hopper shares its capability with the H100, but not its choice of modules.
  const modules = /\bGH200\b/i.test(gpu.name) ? "open" : row.modules;
  return {
    firstBranch: row.firstDriver ?? 0,
    lastBranch: row.lastDriver ?? Infinity,
    modules: modules === "open" || modules === "proprietary" ? modules : undefined,
  };
}

export function describeGpu(gpu: GpuModel): string {
  return `${gpu.name} (compute capability ${gpu.computeCapability})`;
}

/** A compute capability as it stands after `sm_`: 86 for 8.6. */
export function smOf(capability: string): string {
  return capability.replace(".", "");
}
