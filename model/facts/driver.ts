import type { KernelModules } from "../../catalog/requirements";

export interface DriverFacts {
  /** The version of the module in the running kernel. */
  loaded?: string;
  /** The version of libcuda.so.1. */
  library?: string;
  /** The module's version on disk, by kernel. Only the running kernel and the next to boot are read. */
  onDisk: Record<string, string>;
  modules?: KernelModules;
  /** The newest CUDA that it serves, as nvidia-smi says. */
  cuda?: string;
  smi: "ok" | "absent" | "failed" | "hung";
  /** It listed the GPUs, and then ran out of time. */
  isSmiSlow?: boolean;
  /** The path of libcuda, where no package holds it. */
  unpackaged?: string;
  /** The path of the uninstaller that NVIDIA's runfile leaves. */
  uninstaller?: string;
  /**
   * What was looked for and is not on the disk, though the node has a driver: `running-module`, `next-module`, `libcuda`
   * and `nvidia-smi`. Nothing is looked for where the driver's files are another system's.
   */
  lacks?: string[];
}
