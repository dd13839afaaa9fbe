import type { Pin } from "../pins";
import { needingToolkit, type Recipe } from "../recipe";
import { installToolkit } from "./install";
import { packageFiles } from "./package-files";
import { restoreCuda } from "./restore";
import { cudaKey, cudaPin, type CudaSetting } from "./schema";

export interface CudaInput {
  /** A version such as `12.8`, a range, `auto` (the default), `distribution`, `installed`, or `none` for a driver alone. */
  cuda?:
    | string
    | { version?: string; from?: "repository" | "distribution" }
    | { version?: string; from: "installed"; path?: string }
    | { version: string; runfile: string; sha256: string };
}

export const cuda: Recipe<CudaInput, CudaSetting, Pin<"cuda">> = {
  name: "cuda",
  title: "CUDA",
  scope: "generation",
  keys: (baseDir) => ({
    cuda: cudaKey(baseDir).describe(
      "A version such as 12.8, a range, auto (default), distribution, installed, or none for a driver alone.",
    ),
  }),
  default: { setting: { from: "repository", version: "auto" }, text: "auto" },
  pin: cudaPin,
  packages: (pin) => ("packages" in pin ? pin.packages.concat(pin.demoSuite ?? []) : []),
  files: (setting) => (setting.from === "runfile" ? [setting] : []),
  requested: (setting) => setting.version,
  restore: restoreCuda,
  tasks: [packageFiles, needingToolkit(installToolkit)],
};
