import { createHash } from "node:crypto";
import { remembered } from "./remembered";

export function sha256Of(text: string): string {
  return createHash("sha256").update(text).digest("hex");
}

/** The SHA-256 of a value's JSON, without the entries that `keeps` refuses. Keys are sorted, since Pulumi reorders them. */
export function hashOfJson(value: unknown, keeps: (entry: [string, unknown]) => boolean): string {
  const text = JSON.stringify(value, (_key, item: unknown) => {
    if (item === null || typeof item !== "object" || Array.isArray(item)) return item;
    const entries = Object.entries(item).filter(keeps);
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return sha256Of(text);
}

/** Where a file comes from, and how big it is, does not change what it is. */
const incidental = new Set(["location", "url", "size", "installedSize"]);

/** A short digest. Generation ids contain it, so it must never change. */
export const digest = remembered((value: unknown): string =>
  hashOfJson(value, ([key]) => !incidental.has(key)).slice(0, 10),
);
