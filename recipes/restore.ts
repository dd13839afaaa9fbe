import { matchesVersion, seriesOf } from "../catalog/version";
import type { Key, Typed } from "../model/typed";
import { type Part, partOf, type Pins } from "./pins";
import type { Settings } from "./settings";

export interface Restoring {
  settings: Settings;
  typed(key: Key): Typed | undefined;
  pins: Pins;
  /** What the file said then, where the node's history has it. */
  wishes?: RequestedVersions;
  /** The driver that the node has and keeps, and whether the lock would need a pin for it that is not to be had. */
  driver?: { version: string; lacksPin: boolean };
  /** Parts to be named by their exact version, because other nodes need the lock's answer to a looser wish. */
  exact: ReadonlySet<Part>;
  isLocked(part: Part, pin: object): boolean;
}

export type Values = Record<Key, Typed>;

export function constraintFor(
  { wishes, exact }: Restoring,
  part: Part,
  version: string,
  now?: string,
): string {
  if (exact.has(part)) return version;
  const fitting = [partOf<string>(wishes ?? {}, part), now].find(
    (it) => it !== undefined && it !== "none" && matchesVersion(version, it),
  );
  return fitting ?? (part === "cuda" ? seriesOf(version) : version);
}

/** A new framework resets the versions below it, so they are then given even where they stay. */
export function hasOtherFramework({ settings, wishes }: Restoring): boolean {
  return wishes !== undefined && wishes.framework !== settings.framework;
}

/** Versions and git refs as the fleet file had them. Each recipe that reports a `requested` version has it under its name. */
export interface RequestedVersions {
  cudnn?: string;
  driver: string;
  framework?: string;
  refs?: Record<string, string>;
}
