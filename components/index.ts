export type { CaffeInput, KaldiInput, NodeInput, OwnAppInput } from "../fleet/schema/keys";
export type { IgnoreInput } from "../fleet/schema/ignore";
export type { RolloutInput } from "../fleet/schema/rollout";
export type { GpuVerdict, Verification } from "../model/verification";
export type { NodeOutputs, Versions } from "./generations";
export { configuredFleet, GpuFleet, type GpuFleetArgs } from "./gpu-fleet";
export { GpuNode, type GpuNodeArgs } from "./gpu-node";
