import { type IndexedPackage, type PackageIndex, pinOf } from "../../model/package-index";
import type { PinnedPackage } from "../../model/packages";
import { type ClosureRule, ofOneRelease } from "../closure";
import { apt } from ".";

/** A distribution builds a whole toolkit or library from one source package. */
export function fromSameSource(index: PackageIndex, root: IndexedPackage): PinnedPackage[] {
  const rule: ClosureRule = { includes: (it) => it.source === root.source, choose: ofOneRelease };
  return apt.closure(index, [root], rule).map((it) => pinOf(it));
}
