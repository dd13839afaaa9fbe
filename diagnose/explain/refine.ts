// Makes a cause and a fix more specific, from the versions in a log and from the catalog.
import { neededDriver } from "../../catalog/drivers";
import { maxGcc, newestPerSeries, toolkitOf, toolkitReleases } from "../../catalog/toolkits";
import { compareVersions, majorOf } from "../../catalog/version";
import type { Log } from "./log";
import type { Reading } from "./pattern";

const toolkits = newestPerSeries(toolkitReleases);

/** `target` is nvcc's number, such as 20 or 120. */
export function toolkitsFor(target: string | undefined): Reading {
  const having = toolkits.filter(({ rules }) => rules.targets.includes(Number(target)));
  const [first, last] = [having[0], having.at(-1)];
  const list =
    "`nvcc --list-gpu-arch` lists what it takes, and `gpunode resolve --gpu NAME` gives the CUDA and the -gencode flags for a GPU.";
  if (!first || !last)
    return {
      cause: `This CUDA cannot compile for ${target ? `compute_${target}` : "the GPU architecture asked for"}.`,
      fix: `Correct the build's architecture list, or use a CUDA that knows the GPU. ${list}`,
    };
  const dropped = toolkits[toolkits.indexOf(last) + 1];
  const remove = `Remove compute_${target} and sm_${target} from the build's -gencode list (CUDA_ARCH in Kaldi and Caffe) if no GPU needs them.`;
  if (!dropped)
    return {
      cause: `The build asks for compute_${target}, which came with CUDA ${first.series}. The nvcc that ran is older.`,
      fix: `Use CUDA ${first.series} or newer, and check with \`which nvcc\` that an old one is not first on PATH. ${remove} ${list}`,
    };
  const since = first === toolkits[0] ? "" : ` and which came with CUDA ${first.series}`;
  return {
    cause: `The build asks for the GPU architecture compute_${target}, which CUDA ${dropped.series} removed${since}.`,
    fix: `${remove} For such a GPU, use CUDA ${since && `${first.series} to `}${last.series}${since ? "" : " or older"}. ${list}`,
  };
}

/** From the newest gcc that nvcc accepts, the first that it refuses, or the CUDA. */
export function compilerFor({ most, refused, cuda }: Partial<Record<string, string>>): Reading {
  const below = refused && (majorOf(refused) > 5 ? String(majorOf(refused) - 1) : undefined);
  const gcc = most ?? below ?? (cuda && maxGcc(cuda));
  if (!gcc) return { detail: refused && `This CUDA needs a gcc older than ${refused}.` };
  const name = `g++-${majorOf(gcc) >= 5 ? majorOf(gcc) : gcc}`;
  const next = toolkits.find(({ rules }) => compareVersions(rules.maxGcc, gcc) > 0);
  return {
    detail: `${cuda ? `CUDA ${cuda}` : "This CUDA"} accepts gcc up to ${gcc}.`,
    fix: `Install ${name} and tell the build to use it: \`CXX=${name}\`, and \`nvcc -ccbin ${name}\` or \`CUDAHOSTCXX\`. Leave the system's default alone.${
      next ? ` CUDA ${next.series} is the first to accept a newer gcc.` : ""
    }`,
  };
}

export const NVCC_RELEASE = /cuda compilation tools, release (\d+\.\d+)/;

export function reportedToolkit(log: Log): string | undefined {
  return log.value(/CUDA runtime version ?[:=] (\d+\.\d+)/, NVCC_RELEASE);
}

export function driverFor(cuda: string | undefined, log: Log): Reading {
  // PyTorch gives the driver's CUDA as 11040.
  const number = Number(log.value(/too old \(found version (\d{4,5})\)/));
  const served = number ? `${Math.floor(number / 1000)}.${Math.floor((number % 1000) / 10)}` : undefined;
  const details = [
    served && `The driver supports CUDA up to ${served}.`,
    cuda && maxGcc(cuda) !== null && `CUDA ${cuda} needs ${neededDriver(toolkitOf(cuda))}.`,
  ];
  return {
    detail: details.filter(Boolean).join(" "),
    cause: `The driver is too old for the CUDA runtime that the program uses.${
      served ? "" : " The runtime says the same where it finds no driver at all."
    }`,
    fix: `Upgrade the driver, or use a build for a CUDA no newer than ${
      served ??
      "the one that `nvidia-smi` shows. If `nvidia-smi` fails in the same shell or container, repair that first"
    }.`,
  };
}

export function gpuArchitecture(known: string | undefined, log: Log): Reading {
  const target =
    known ??
    log.value(/(?:compute capability:?|capability major\/minor version number:) (\d+\.\d)/)?.replace(".", "");
  const first = toolkits.find(({ rules }) => rules.targets.includes(Number(target)));
  const flag = first
    ? `\`-gencode arch=compute_${target},code=sm_${target}\``
    : "a -gencode flag for each GPU";
  return {
    cause: `The program holds no code for this GPU's architecture${
      first ? `, sm_${target}` : ""
    }: it was built for other compute capabilities.`,
    fix: `Rebuild it with ${flag} (CUDA_ARCH in Caffe and Kaldi, TORCH_CUDA_ARCH_LIST in PyTorch) and PTX for the highest, or install a build that has it. ${
      first ? `That takes CUDA ${first.series} or newer.` : "`gpunode resolve --gpu NAME` gives the flags."
    }`,
  };
}
