export interface GpuVerdict {
  busId: string;
  name: string;
  computeCapability?: string;
  status: "passed" | "failed" | "not-tested";
  detail: string;
  /** It failed for a cause in the node, the login or the generation, so this says nothing of the GPU itself. */
  isNodesFault?: true;
}

export interface Verification {
  /** `verified`: every GPU passed. `partly-verified`: some passed, and the rest were not tested. */
  status: "verified" | "partly-verified" | "not-tested" | "failed";
  /** Whose deviceQuery ran. */
  deviceQuery: "toolkit" | "samples" | "gpunode" | null;
  gpus: GpuVerdict[];
  /** What is wrong with the node as a whole, each with its cause and fix. */
  problems: string[];
}
