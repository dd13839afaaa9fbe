// What the probe reads of apt.
import { createHash } from "node:crypto";
import { recordOf, type TaggedLines } from "./tagged-lines";

export interface AptFacts {
  /** The distribution's packages that a build needed, and that have been removed since. */
  lostPackages: string[];
  /** The SHA-256 of each keyring that may be that of NVIDIA's repository, by path. */
  keyrings: Record<string, string>;
  /** The URLs in apt's sources, with no trailing slash. A path may hold a token, so show only the host. */
  aptSources: string[];
}

/** The SHA-256 of each, by its path. */
function readKeyrings(lines: TaggedLines): AptFacts["keyrings"] {
  const files = lines.byFirstWord("key-file");
  const digest = (path: string): string =>
    createHash("sha256")
      .update(files.first(path) ?? "", "base64")
      .digest("hex");
  return recordOf([...new Set(lines.all("keyring"))].map((path) => [path, digest(path)]));
}

export function readApt(lines: TaggedLines): AptFacts {
  return {
    lostPackages: lines.all("lost"),
    keyrings: readKeyrings(lines),
    aptSources: lines.all("source").map((url) => url.replace(/(?<!\/)\/+$/, "")),
  };
}
