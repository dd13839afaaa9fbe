import type { AppKind } from "../app";
import type { OwnAppOptions } from "../settings";

/** An app under `apps:`. Its check is always its owner's. */
export const own: AppKind<OwnAppOptions> = {
  title: "",
  revision: 1,
  uses: (_, context) => (["cudnn", "openblas", "nccl"] as const).filter((it) => context[it] !== undefined),
  build: ({ build }) => ({
    script: "recipes/apps/own/build.sh",
    args: [],
    texts: { commands: build },
    tools: ["build-essential"],
    mebibytesPerJob: 1024,
    mebibytesOfDisk: 1024,
  }),
  programs: ["bin/*"],
  environment: () => ({}),
  hasKernels: false,
};
