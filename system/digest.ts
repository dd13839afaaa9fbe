import { createHash } from "node:crypto";
import { remembered } from "./remembered";

/** Where a file comes from, and how big it is, does not change what it is. */
const incidental = new Set(["location", "url", "size", "installedSize"]);

/** A short digest that does not depend on key order, since Pulumi does not keep it. */
export const digest = remembered((value: unknown): string => {
  const text = JSON.stringify(value, (key, item: unknown) => {
    if (incidental.has(key)) return undefined;
    if (item === null || typeof item !== "object" || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return createHash("sha256").update(text).digest("hex").slice(0, 10);
});
