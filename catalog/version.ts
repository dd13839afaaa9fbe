/** Loaded on first use: it is 47 files, and most fleets have no range. */
const semver = (): typeof import("semver") => require("semver");

const DOTTED = /^\d+(\.\d+)*$/;

// The resolver compares the same few hundred versions many times over.
const parsed = new Map<string, readonly number[]>();

function parts(version: string): readonly number[] {
  let numbers = parsed.get(version);
  if (!numbers) {
    if (parsed.size >= 10_000) parsed.clear();
    numbers = version.split(".").map((part) => parseInt(part, 10) || 0);
    parsed.set(version, numbers);
  }
  return numbers;
}

/** Orders dotted numbers part by part, so that 570.26 < 570.124.06. A missing part counts as 0. */
export function compareVersions(a: string, b: string): number {
  const left = parts(a);
  const right = parts(b);
  for (let i = 0; i < left.length || i < right.length; i++) {
    const difference = (left[i] ?? 0) - (right[i] ?? 0);
    if (difference !== 0) return difference < 0 ? -1 : 1;
  }
  return 0;
}

/** The last row of an ascending table that is not newer than `version`, or else its first row. */
export function nearestBelow<T>(rows: T[], version: string, versionOf: (row: T) => string): T {
  let [low, high] = [0, rows.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (compareVersions(versionOf(rows[middle] as T), version) <= 0) low = middle;
    else high = middle - 1;
  }
  return rows[low] as T;
}

/** Whether the text is nothing but a dotted number. */
export function isDotted(text: string): boolean {
  return DOTTED.test(text);
}

export function majorOf(version: string): number {
  return parts(version)[0] ?? 0;
}

/** Whether one version is the other, or its start. */
export function agree(a: string, b: string): boolean {
  return `${a}.`.startsWith(`${b}.`) || `${b}.`.startsWith(`${a}.`);
}

/** `major.minor`. */
export function seriesOf(version: string): string {
  const [major = 0, minor = 0] = parts(version);
  return `${major}.${minor}`;
}

/** The dotted number that a Debian version starts with, after its epoch. Empty if it starts with none. */
export function upstreamVersion(debVersion: string): string {
  return /^(?:\d+:)?(\d+(?:\.\d+)*)/.exec(debVersion)?.[1] ?? "";
}

/**
 * Semver has three parts and no leading zeros. A fourth part is dropped, unless the range itself names one:
 * then it is folded into the third, on both sides.
 */
function toSemver(numbers: readonly number[], fold: boolean): string {
  const [major, minor, patch, build = 0] = numbers;
  if (!fold || patch === undefined) return numbers.slice(0, 3).join(".");
  return [major, minor, patch * 1_000_000 + build].join(".");
}

function hasFourParts(range: string): boolean {
  return /\d\.\d+\.\d+\.\d/.test(range);
}

function toSemverRange(range: string): string {
  return range.replace(/\d+(\.\d+)*/g, (version) => toSemver(parts(version), hasFourParts(range)));
}

/** Whether the text is `auto`, a version or its start, or a semver range. */
export function isVersionConstraint(text: string): boolean {
  if (text === "auto" || isDotted(text)) return true;
  // Semver reads an empty alternative as "anything", and `12.4.1-1` as a prerelease, which no release here is.
  if (text.split("||").some((it) => it.trim() === "") || /\S[-+]/.test(text)) return false;
  return semver().validRange(toSemverRange(text)) !== null;
}

/** A plain constraint is a prefix in whole parts: `12.1` matches 12.1.1 but not 12.10, and `8.0` does not match 8.9. */
export function matchesVersion(version: string, constraint: string): boolean {
  if (constraint === "auto") return true;
  const have = parts(version);
  if (isDotted(constraint)) return parts(constraint).every((part, i) => part === have[i]);
  const padded = [...have, 0, 0].slice(0, 4);
  return (
    isVersionConstraint(constraint) &&
    semver().satisfies(toSemver(padded, hasFourParts(constraint)), toSemverRange(constraint))
  );
}
