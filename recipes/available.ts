// The versions of a component that a package index has, whichever package manager it belongs to.
import type { KernelModules } from "../catalog/requirements";
import type { Available } from "../model/package-index";
import type { PinnedPackage } from "../model/packages";
import type { Pin } from "./pins";

export interface AvailableToolkit extends Available {
  demoSuite?: PinnedPackage;
}

export interface AvailableDriver {
  version: string;
  modules: KernelModules;
  hasFabricManager: boolean;
  pin(): Pin<"driver">;
}

export interface LibraryPackages {
  /** The packages to ask for. Each build has all of them, at one version. */
  roots: [string, ...string[]];
  /** Which of their dependencies are the library's own. */
  own: RegExp;
}

export interface LibraryBuild extends Available {
  /** The series of CUDA that it was built with. */
  cuda: string;
}
