import type { KernelModules } from "../catalog/requirements";
import type { AppSetting } from "../recipes/apps/settings";
import type { DrainSetting } from "../recipes/driver/drain";
import type { Location, SourceSetting } from "./source";

export type RepositorySetting =
  | { kind: "nvidia" }
  /** `url` and `key` may hold `{distro}` and `{arch}`. */
  | { kind: "mirror"; url: string; key: Location }
  /** cuda-keyring, an older cuda-repo .deb, or a local installer. `key` is for one that brings no valid key. */
  | { kind: "package"; location: Location; sha256?: string; key?: Location };

/** Each `version` is text as typed: a version or its start, a semver range, or `auto`. */
export type CudaSetting =
  | { from: "repository" | "distribution"; version: string }
  /** A toolkit that is on the node already. `path` picks one of several. */
  | { from: "installed"; version: string; path?: string }
  | { from: "runfile"; version: string; location: Location; sha256: string };

export type CudnnSetting =
  | { from: "none" }
  | { from: "repository"; version: string }
  | { from: "archive"; version: string; location: Location; sha256: string };

export type OpenblasSetting =
  | { from: "none" }
  | { from: "distribution"; version: string }
  | {
      from: "source";
      /** Exact. */
      version: string;
      /** Default: the version's tag in OpenBLAS's own git repository. */
      source?: SourceSetting;
      /** Variables for make, such as `TARGET`. */
      options: Record<string, string>;
      /** More of the distribution's packages that the build needs. */
      packages: string[];
    };

export interface DriverSetting {
  /** `auto`, a branch, an exact version, or `keep`. */
  version: string;
  /** Default: the distribution where the toolkit is the distribution's, else the repository. */
  from?: "repository" | "distribution";
  modules?: KernelModules;
}

/** What one node should run, with groups and defaults applied. */
export interface Settings {
  repository: RepositorySetting;
  driver: DriverSetting;
  cuda: CudaSetting;
  cudnn: CudnnSetting;
  openblas: OpenblasSetting;
  /** A version, a range or `auto`. Absent for none. */
  nccl?: string;
  /** By name. */
  apps: AppSetting[];
  framework?: string;
  /** What LD_LIBRARY_PATH holds. Default: `auto`, which is nothing where the framework brings its own libraries. */
  libraryPath?: boolean | "auto";
  /** An http(s) URL with no credentials in it: those come from `GPUNODE_PROXY_AUTH`. */
  proxy?: string;
  /** A folder on the controller, from `gpunode mirror`, that takes the place of the network. */
  mirror?: string;
  /** Whether gpunode may reboot the node to load a driver. */
  reboot: boolean;
  /** Consent to replace a driver that works. */
  replaceDriver?: boolean;
  /** Consent to move the node off a stack that this lock has never seen. It is given for one run, never in the file. */
  allowDowngrade?: boolean;
  /** How to empty the node for a driver change. */
  drain?: DrainSetting;
  /** How many generations to keep, the current one included. */
  keep?: number;
  /** What gpunode does with the environment and /usr/local/cuda. Default: `managed`. */
  environment?: "managed" | "keep" | "take-over";
}

export const openblasGit = "https://github.com/OpenMathLib/OpenBLAS.git";

/** Where the probe must look for the owner's toolkit, beside the usual places. */
export function toolkitPaths({ cuda }: Pick<Settings, "cuda">): string[] {
  return cuda.from === "installed" && cuda.path ? [cuda.path] : [];
}
