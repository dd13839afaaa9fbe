import { matchesVersion, seriesOf } from "../catalog/version";
import type { Key, Typed } from "../model/typed";
import { type Part, partOf, type Pins } from "./pins";
import type { Settings } from "./settings";

export interface Restoring {
  settings: Settings;
  typed(key: Key): Typed | undefined;
  pins: Pins;
  /** What the file said then, where the node's history has it. */
  earlier?: RequestedVersions;
  /** The driver that the node has and keeps, and whether the lock needs a pin for it that is not available. */
  driver?: { version: string; lacksPin: boolean };
  /** Parts to be named by their exact version, because other nodes need the lock's pin for a looser constraint. */
  exact: ReadonlySet<Part>;
  isLocked(part: Part, pin: object): boolean;
}

export type Values = Record<Key, Typed>;

export function constraintFor(
  { earlier, exact }: Restoring,
  part: Part,
  version: string,
  now?: string,
): string {
  if (exact.has(part)) return version;
  const fitting = [partOf<string>(earlier ?? {}, part), now].find(
    (it) => it !== undefined && it !== "none" && matchesVersion(version, it),
  );
  return fitting ?? (part === "cuda" ? seriesOf(version) : version);
}

/** A new framework resets the versions below it, so they are then given even where they stay. */
export function hasOtherFramework({ settings, earlier }: Restoring): boolean {
  return earlier !== undefined && earlier.framework !== settings.framework;
}

/** Versions and git refs as the fleet file had them. Each recipe that reports a `requested` version has it under its name. */
export interface RequestedVersions {
  cudnn?: string;
  driver: string;
  framework?: string;
  refs?: Record<string, string>;
}
