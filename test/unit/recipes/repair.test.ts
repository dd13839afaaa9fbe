import type { Facts } from "../../../model/facts/facts";
import { installToolkit } from "../../../recipes/cuda/install";
import { installCudnn } from "../../../recipes/cudnn/install";
import { stepsOf } from "../../../recipes/recipe";
import { generationId, type Stack } from "../../../recipes/stack";

const stack: Stack = {
  os: "ubuntu14.04",
  machine: "x86_64",
  cuda: { from: "installed", version: "7.0", path: "/usr/local/cuda-7.0", nvcc: "7.0.27" },
  cudnn: { from: "archive", version: "4.0.7", location: "/a/cudnn.tgz", sha256: "2".repeat(64) },
  gencode: ["arch=compute_35,code=sm_35"],
  libraryPath: true,
};

test.each([
  ["a new generation", {}],
  ["a damaged toolkit", { cuda: "damaged", cudnn: "whole" }],
  ["a damaged toolkit and cuDNN", { cuda: "damaged", cudnn: "damaged" }],
])("for %s, cuDNN is placed once, after the toolkit that may hold the owner's", (_, parts) => {
  const generations = { [generationId(stack)]: { parts } };
  const facts = { generations, files: {}, packages: {}, disks: {}, keptParts: [] } as unknown as Facts;
  const steps = stepsOf([installToolkit, installCudnn], stack, facts);
  expect(steps.map((it) => it.script)).toEqual([
    "recipes/cuda/scripts/copy-toolkit.sh",
    "recipes/cudnn/unpack-cudnn.sh",
  ]);
});
