import { findGpu } from "../../catalog/gpus";
import { isLinux } from "../../catalog/os";
import { Refusal } from "../../catalog/requirements";
import { resolve } from "../../catalog/resolve";
import { createOutput, table } from "../print/output";

export interface Flags {
  gpu: string[];
  os?: string;
  cuda?: string;
  cudnn?: string;
  driver?: string;
  installedDriver?: string;
  framework?: string;
  json?: boolean;
}

export async function run(_args: string[], flags: Flags): Promise<number> {
  const output = createOutput(flags);
  const { os, cuda, cudnn, driver, installedDriver, framework } = flags;
  const gpus = flags.gpu.map((text) => findGpu(text));
  if (driver === "keep" && installedDriver === undefined) {
    throw new Refusal(
      "driver",
      "--driver keep does not say which driver is kept.",
      "Add --installed-driver VERSION, as nvidia-smi prints it.",
    );
  }
  if (os !== undefined && !isLinux(os)) {
    throw new Refusal(
      "os",
      `${JSON.stringify(os)} is not a Linux that NVIDIA packages CUDA for, and gpunode knows the drivers and compilers of no other system.`,
      "Write it like `ubuntu22.04` or `debian12`.",
    );
  }
  const found = resolve({ cards: gpus, os, cuda, cudnn, driver, installedDriver, framework });
  for (const warning of found.warnings) output.note(`Warning: ${warning}`);
  output.say(
    table([
      ...gpus.map((gpu) => ["GPU", `${gpu.name} (compute capability ${gpu.computeCapability})`]),
      ["CUDA", found.cudaRelease === found.cuda ? found.cuda : `${found.cuda} (${found.cudaRelease})`],
      ["cuDNN", found.cudnn ?? "none"],
      ["Driver", `${found.driver} (${found.driverKept ? "kept" : `${found.modules} modules`})`],
      ...(found.maxGcc ? [["gcc", `up to ${found.maxGcc}`]] : []),
      ["nvcc", found.gencode.map((it) => `-gencode ${it}`).join(" ")],
    ]),
  );
  output.document({ ...found, gpus });
  return 0;
}
