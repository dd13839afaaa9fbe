import { quickCudnn, quickNccl, quickTensorrt, quickToolkit } from "../gpu";
import { cudnnPackages } from "./cudnn";
import type { Package } from "./deb";
import { legacyToolkitPackages } from "./legacy-toolkit";
import { ncclPackages } from "./nccl";
import {
  cudnnReleases,
  majorOf,
  ncclReleases,
  type Offer,
  tensorrtReleases,
  type ToolkitRelease,
  toolkitReleases,
} from "./releases";
import { tensorrtPackages } from "./tensorrt";
import { type Toolkit, toolkitPackages } from "./toolkit";
import { readTree, split, type Tree } from "./tree";

export async function smallToolkit(cacheDir: string, it: ToolkitRelease): Promise<Toolkit> {
  const { release, driver } = it;
  const parts = split(readTree(await quickToolkit({ cacheDir, release, nvccVersion: it.nvcc })), {
    demo: /^extras\//,
    cuobjdump: /^bin\/cuobjdump/,
    cublas: /^lib\/libcublas.*\.so\./,
    cublasDev: /^(lib|include)\/.*cublas/,
    cudart: /^lib\/.*\.so\./,
    cudartDev: /^(lib|include)\//,
    nvcc: /./,
  });
  const header = (name: string, version: string): Tree => ({
    [`include/${name}`]: { text: `/* ${version} */\n` },
  });
  const components: Toolkit["components"] = {
    "cuda-nvcc": { version: it.nvcc, files: parts.nvcc },
    "cuda-cuobjdump": { version: it.tools, files: parts.cuobjdump },
    "cuda-cccl": { version: it.tools, files: header("cub/version.cuh", it.tools) },
    "cuda-cudart": { version: it.cudart, files: parts.cudart },
    "cuda-cudart-dev": { version: it.cudart, files: parts.cudartDev },
    libcublas: { version: it.cublas, files: parts.cublas },
    "libcublas-dev": { version: it.cublas, files: parts.cublasDev },
    "cuda-demo-suite": { version: it.tools, files: parts.demo },
  };
  if (majorOf(release) >= 12) {
    components["cuda-crt"] = { version: it.nvcc, files: header("crt/link.stub", it.nvcc) };
  }
  return { release, driver, components };
}

export async function smallCudnn(cacheDir: string, version: string): Promise<Tree> {
  return readTree(await quickCudnn({ cacheDir, version }));
}

/** The quick tier's toolkits, cuDNN, NCCL and TensorRT. */
export async function quickPackages(
  cacheDir: string,
  arch: string,
  offered: (offer: Offer) => boolean,
): Promise<Package[]> {
  const packages: Package[] = [];
  for (const release of toolkitReleases.filter(offered)) {
    const toolkit = await smallToolkit(cacheDir, release);
    const legacy = majorOf(toolkit.release) < 8;
    packages.push(...(legacy ? legacyToolkitPackages(toolkit) : toolkitPackages(toolkit, arch)));
  }
  for (const { version, cuda } of cudnnReleases.filter(offered)) {
    const files = await smallCudnn(cacheDir, version);
    packages.push(...cuda.flatMap((it) => cudnnPackages(version, it, files)));
  }
  for (const { version, cuda } of ncclReleases.filter(offered)) {
    const files = readTree(await quickNccl({ cacheDir, version }));
    packages.push(...cuda.flatMap((it) => ncclPackages(version, it, files)));
  }
  for (const { version, cuda } of tensorrtReleases.filter(offered)) {
    const files = readTree(await quickTensorrt({ cacheDir, version }));
    packages.push(...cuda.flatMap((it) => tensorrtPackages(version, it, files)));
  }
  return packages;
}
