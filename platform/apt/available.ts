import type { PinnedPackage } from "../../model/packages";
import { closure, type ClosureRule, ofOneRelease, pinOf } from "./closure";
import type { IndexedPackage, PackageIndex } from "./package-index";

export interface Available {
  version: string;
  /** Worked out only for the one that is chosen. */
  packages(): PinnedPackage[];
}

/** Every version of every package whose name matches, newest first for each name. */
export function named(index: PackageIndex, pattern: RegExp): IndexedPackage[] {
  return [...index].flatMap(([name, versions]) => (pattern.test(name) ? versions : []));
}

/** A distribution builds a whole toolkit or library from one source package. */
export function fromSameSource(index: PackageIndex, root: IndexedPackage): PinnedPackage[] {
  const rule: ClosureRule = { includes: (it) => it.source === root.source, choose: ofOneRelease };
  return closure(index, [root], rule).map((it) => pinOf(it));
}
