import { closest, distance } from "fastest-levenshtein";
import data from "./data/frameworks.json";
import { compilesFor } from "./gencode";
import { type GpuModel, Refusal } from "./requirements";
import { type Toolkit, toolkitOf } from "./toolkits";
import { compareVersions, majorOf, matchesVersion, nearestBelow, seriesOf } from "./version";

/** One published wheel. */
export interface FrameworkBuild {
  cuda: string;
  cudnn: string;
  /** Set where the wheel does not support all the GPUs that its CUDA supports. */
  minCapability?: string;
}

export interface Framework {
  name: "tensorflow" | "pytorch";
  /** `major.minor`. */
  version: string;
  /** Such as `TensorFlow 1.4`. */
  title: string;
  builds: FrameworkBuild[];
  newerThanCatalog: boolean;
}

const TITLES = { tensorflow: "TensorFlow", pytorch: "PyTorch" };
const NAMES = new Map<string, Framework["name"]>([
  ["tensorflow", "tensorflow"],
  ["tensorflow-gpu", "tensorflow"],
  ["tf", "tensorflow"],
  ["pytorch", "pytorch"],
  ["torch", "pytorch"],
]);

/** Reads `tensorflow@1.4` or `torch@2.5.1`. A release newer than the catalog takes the newest one's builds. */
export function parseFramework(text: string): Framework {
  const [typedName = "", typedVersion = "", ...rest] = text.trim().toLowerCase().split(/@|==/);
  const name = NAMES.get(typedName);
  if (!name) {
    const guess = closest(typedName, Object.keys(TITLES));
    const hint = distance(guess, typedName) <= 3 ? `; did you mean ${guess}?` : ".";
    throw new Refusal(
      "framework",
      `The catalog has no framework ${JSON.stringify(text)}${hint}`,
      "Name TensorFlow or PyTorch with a version, such as `tensorflow@2.15` or `pytorch@2.5`.",
    );
  }
  const releases: { version: string; builds: FrameworkBuild[] }[] = data[name];
  const version = seriesOf(typedVersion);
  const nearest = nearestBelow(releases, version, (it) => it.version);
  if (!/^\d+\.\d+(\.\d+)?$/.test(typedVersion) || rest.length > 0) {
    throw new Refusal(
      "framework",
      `${JSON.stringify(text)} does not give a major and a minor version of ${TITLES[name]}.`,
      `Write it like \`${name}@${releases.at(-1)?.version}\`.`,
    );
  }
  const title = `${TITLES[name]} ${version}`;
  const newerThanCatalog = nearest.version !== version;
  if (newerThanCatalog && nearest !== releases.at(-1)) {
    throw new Refusal(
      "framework",
      `The catalog has no ${title}.`,
      `The nearest is \`${name}@${nearest.version}\`.`,
    );
  }
  return { name, version, title, builds: nearest.builds, newerThanCatalog };
}

/** Whether pip installs CUDA and cuDNN along with it, so that LD_LIBRARY_PATH would shadow them. */
export function bringsOwnLibraries(framework: string | Framework): boolean {
  const { name, version } = typeof framework === "string" ? parseFramework(framework) : framework;
  return compareVersions(version, data.bringsLibrariesFrom[name]) >= 0;
}

/** Whether a wheel can load the node's toolkit. The libraries' sonames have held within a major since 11.1. */
export function loadsToolkit(build: FrameworkBuild, toolkit: Toolkit): boolean {
  return compareVersions(build.cuda, "11.1") < 0
    ? toolkit.series === build.cuda
    : matchesVersion(toolkit.series, `^${build.cuda}`);
}

/** Whether a wheel can load the node's cuDNN. A later minor has been a drop-in since cuDNN 7. */
export function loadsCudnn(build: FrameworkBuild, version: string): boolean {
  return matchesVersion(version, majorOf(build.cudnn) < 7 ? build.cudnn : `^${build.cudnn}`);
}

export function buildRunsOn(build: FrameworkBuild, gpus: GpuModel[]): boolean {
  return (
    compilesFor(toolkitOf(build.cuda), gpus) &&
    gpus.every((gpu) => compareVersions(gpu.computeCapability, build.minCapability ?? "0") >= 0)
  );
}

/** The releases of the same framework that have a build for these GPUs, oldest first. */
export function releasesFor({ name }: Framework, gpus: GpuModel[]): string[] {
  const releases: { version: string; builds: FrameworkBuild[] }[] = data[name];
  return releases.filter((it) => it.builds.some((build) => buildRunsOn(build, gpus))).map((it) => it.version);
}
