import type { KernelModules } from "../../catalog/requirements";

export interface DriverFacts {
  /** The version of the module in the running kernel. */
  loaded?: string;
  /** The version of libcuda.so.1. */
  library?: string;
  /** The module's version on disk, by kernel. Only the running kernel and the next to boot are read. */
  onDisk: Record<string, string>;
  modules?: KernelModules;
  /** The newest CUDA that it supports, as nvidia-smi says. */
  cuda?: string;
  smi: "ok" | "absent" | "failed" | "hung";
  /** It listed the GPUs, and then ran out of time. */
  isSmiSlow?: boolean;
  /** The path of libcuda, where no package holds it. */
  unpackaged?: string;
  /** The path of the uninstaller that NVIDIA's runfile leaves. */
  uninstaller?: string;
  /**
   * The driver's missing files: `running-module`, `next-module`, `libcuda` or `nvidia-smi`. They are not checked if the
   * driver belongs to a host system.
   */
  lacks?: string[];
}
