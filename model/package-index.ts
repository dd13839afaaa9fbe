import type { PinnedPackage } from "./packages";

export interface Relation {
  name: string;
  operator?: "<<" | "<=" | "=" | ">=" | ">>";
  version?: string;
}

export interface IndexedPackage {
  name: string;
  version: string;
  /** The name of its source package. */
  source: string;
  /** Each is met by any one of its alternatives. */
  depends: Relation[][];
  provides: string[];
  sha256: string;
  size: number;
  installedSize: number;
}

/** By name, each name's versions newest first. */
export type PackageIndex = Map<string, IndexedPackage[]>;

export function pinOf(
  { name, version, sha256, size, installedSize }: IndexedPackage,
  shared = false,
): PinnedPackage {
  return { name, version, sha256, size, installedSize, ...(shared ? { shared } : {}) };
}

export interface Available {
  version: string;
  /** Computed only for the chosen version. */
  packages(): PinnedPackage[];
}

/** Every version of every package whose name matches, newest first for each name. */
export function named(index: PackageIndex, pattern: RegExp): IndexedPackage[] {
  return [...index].flatMap(([name, versions]) => (pattern.test(name) ? versions : []));
}
