// The entries for NVIDIA's repositories and their keys, from the output of repositories.sh.
import { dearmour, fingerprints } from "../../system/keyring";
import type { TaggedLines } from "../../system/tagged-lines";

export interface RepositoryEntry {
  /** Its file and line. */
  place: string;
  /** Equal for entries that name one repository. */
  same: string;
  host: string;
  /** Such as `cuda/repos/debian12/x86_64`, or `...` for another NVIDIA repository. */
  path: string;
  /** Signed-By's values, or one of `inline`, `trusted`, `rpm` and `rpm-7fa2af80`. None means apt's global keys. */
  keys: string[];
}

export interface Repositories {
  entries: RepositoryEntry[];
  /** The fingerprints in each keyring that exists, by path. Undefined for one that could not be read. */
  keyrings: Map<string, string[] | undefined>;
  /** The files of sources that the login may not read. */
  closed: string[];
  /** Whether apt verifies with sqv, under its default policy. */
  rejectsSha1: boolean;
}

function keysIn(base64: string): string[] | undefined {
  if (base64 === "") return [];
  const found = fingerprints(dearmour(Buffer.from(base64.slice(0, 400_000), "base64")));
  return found.length > 0 ? found : undefined;
}

export function readRepositories(lines: TaggedLines, rejectsSha1: boolean): Repositories {
  return {
    entries: lines
      .words("repository")
      .slice(0, 100)
      .map(([place = "", same = "", host = "", path = "", keys]) => {
        return { place, same, host, path, keys: keys ? keys.split(",") : [] };
      }),
    keyrings: new Map(lines.words("key-file").map(([path = "", base64 = ""]) => [path, keysIn(base64)])),
    closed: lines.all("closed-sources"),
    rejectsSha1,
  };
}
