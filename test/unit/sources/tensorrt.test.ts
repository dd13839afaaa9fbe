import { LockBuilder } from "../../../plan/resolve/lock-builder";
import { libraryBuilds } from "../../../recipes/library/apt";
import { chooseBuild } from "../../../recipes/library/resolve";
import type { ResolveContext } from "../../../recipes/resolve-context";
import type { Stack } from "../../../recipes/stack";
import { tensorrt, tensorrtLibrary } from "../../../recipes/tensorrt";
import { misfit } from "../../../recipes/tensorrt/misfit";
import { indexOf, listed } from "./stanzas";

function build(version: string): string[] {
  const major = parseInt(version);
  const line = (name: string, ...needs: string[]) =>
    `${name} ${version}: ${[...needs.map((it) => `${it} (= ${version})`), major < 10 ? "libcudnn8" : "libc6"].join(", ")}`;
  return [
    line(`libnvinfer${major}`),
    line(`libnvinfer-plugin${major}`, `libnvinfer${major}`),
    line(`libnvonnxparsers${major}`, `libnvinfer${major}`),
    line(`libnvinfer-lean${major}`),
    line("libnvinfer-headers-dev"),
    line("libnvinfer-dev", `libnvinfer${major}`, "libnvinfer-headers-dev"),
    line("libnvinfer-plugin-dev", `libnvinfer-plugin${major}`),
    line("libnvonnxparsers-dev", `libnvonnxparsers${major}`),
  ];
}

const index = indexOf(
  "libcudnn8 8.9.7.29-1+cuda12.2",
  ...[
    "8.4.3-1+cuda11.6",
    "8.5.3-1+cuda11.8",
    "8.6.1.6-1+cuda11.8",
    "8.6.1.6-1+cuda12.0",
    "10.0.1.6-1+cuda12.4",
    "10.4.0.26-1+cuda12.6",
    "10.7.0.23-1+cuda12.6",
    "10.9.0.34-1+cuda11.8",
    "10.9.0.34-1+cuda12.8",
    "10.13.2.6-1+cuda12.9",
    "10.13.2.6-1+cuda13.0",
    "11.2.1.2-1+cuda13.3",
  ].flatMap(build),
  // A mirror has this one's headers, and lacks its library.
  ...build("10.16.1.11-1+cuda12.9").slice(1),
);
const gpusOf = (capabilities: string) =>
  capabilities.split(" ").map((computeCapability) => ({ name: "a GPU", computeCapability }));
const choose = (requested: string, cuda: string, capabilities: string, cudnn?: string) =>
  chooseBuild(tensorrtLibrary, libraryBuilds(index, tensorrtLibrary.packages.apt), requested, cuda, (it) =>
    misfit(it, { gpus: gpusOf(capabilities), cudnn }),
  );

test("a build is the library, the plugins, the ONNX parser and their headers, at one version", () => {
  expect(listed(choose("10", "12.8", "9.0").packages())).toEqual(
    [
      "libnvinfer-dev",
      "libnvinfer-headers-dev",
      "libnvinfer-plugin-dev",
      "libnvinfer-plugin10",
      "libnvinfer10",
      "libnvonnxparsers-dev",
      "libnvonnxparsers10",
    ].map((it) => `${it}=10.9.0.34-1+cuda12.8`),
  );
});

test.each([
  ["auto", "12.9", "9.0", "none", "10.13.2.6 for 12.9"],
  ["auto", "13.3", "12.0", "none", "11.2.1.2 for 13.3"],
  ["10", "13.3", "12.0", "none", "10.13.2.6 for 13.0"],
  [">=10.4 <10.8", "12.8", "8.6", "none", "10.7.0.23 for 12.6"],
  ["auto", "12.8", "7.0", "none", "10.4.0.26 for 12.6"],
  ["auto", "12.8", "8.6 7.0", "none", "10.4.0.26 for 12.6"],
  ["auto", "12.8", "6.1", "8.9.7.29", "8.6.1.6 for 12.0"],
  ["auto", "11.8", "3.7", "8.5.0.96", "8.5.3 for 11.8"],
  ["auto", "12.2", "8.6", "8.9.7.29", "8.6.1.6 for 12.0"],
  ["auto", "12.2", "8.6", "9.1.0.70", "10.0.1.6 for 12.4"],
])("TensorRT %s with CUDA %s, GPUs %s and cuDNN %s is %s", (requested, cuda, gpus, cudnn, expected) => {
  const chosen = choose(requested, cuda, gpus, cudnn === "none" ? undefined : cudnn);
  expect(`${chosen.version} for ${chosen.cuda}`).toBe(expected);
});

test.each([
  [
    "10.9",
    "12.8",
    "7.0",
    "none",
    /10\.9\.0\.34 cannot run on .*7\.0.* 7\.5 or newer\.\n.*one of: 10\.4\.0\.26, 10\.0\.1\.6\.$/,
  ],
  ["10.7", "12.8", "12.0", "none", /cannot run on .*12\.0.*\n.*one of: 10\.13\.2\.6, 10\.9\.0\.34\.$/],
  ["8", "12.4", "8.6", "none", /needs cuDNN 8, but .* has none\.\n.*`cudnn: 8`.*\n.*`tensorrt: auto`/],
  [
    "auto",
    "12.4",
    "6.1",
    "9.1.0.70",
    /8\.6\.1\.6 needs cuDNN 8, but .* cuDNN 9\.1.*\n.*`cudnn: 8`.*\n.*`tensorrt: none`/,
  ],
  ["auto", "12.4", "5.2", "8.9.7.29", /cannot run on .*\n.*Choose another `cuda:`/],
  ["8.4", "11.8", "8.6", "8.9.7.29", /8\.4\.3 is older than 8\.5/],
  ["10.16", "12.9", "8.6", "none", /has no TensorRT 10\.16 for CUDA 12\.9/],
])("TensorRT %s with CUDA %s, GPUs %s and cuDNN %s is refused", (requested, cuda, gpus, cudnn, message) => {
  expect(() => choose(requested, cuda, gpus, cudnn === "none" ? undefined : cudnn)).toThrow(message);
});

describe("in a fleet", () => {
  async function resolve(lock: LockBuilder, capability: string, libraryPath: Stack["libraryPath"] = "auto") {
    const warnings: string[] = [];
    const context = {
      lock,
      warnings,
      section: `ubuntu22.04 x86_64 sm_${capability.replace(".", "")}`,
      settings: { tensorrt: "10" },
      facts: { gpus: gpusOf(capability) },
      index: async () => index,
    } as unknown as ResolveContext;
    const pin = await tensorrt.resolve?.(context, { cuda: { version: "12.8.1" }, libraryPath } as Stack);
    return { version: pin?.version, warnings };
  }
  const emptyLock = () => new LockBuilder({ format: 1, targets: {} }, []);

  test("a node does not take the pin of other GPUs if it cannot run it", async () => {
    const lock = emptyLock();
    expect(await resolve(lock, "9.0")).toEqual({ version: "10.9.0.34", warnings: [] });
    expect(await resolve(lock, "7.0")).toEqual({ version: "10.4.0.26", warnings: [] });
  });

  test("the plan warns where LD_LIBRARY_PATH will not have the builder's resources", async () => {
    const { warnings } = await resolve(emptyLock(), "9.0", false);
    expect(warnings).toEqual([expect.stringMatching(/libnvinfer_builder_resource.*LD_LIBRARY_PATH/)]);
  });
});
