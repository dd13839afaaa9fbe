// What the probe reads of apt.
import { createHash } from "node:crypto";
import type { BeatenPin, PackageFacts } from "../../../model/facts/packages";
import { recordOf, type TaggedLines } from "../../../system/tagged-lines";

/** The SHA-256 of each, by its path. */
function readKeyrings(lines: TaggedLines): PackageFacts["keyrings"] {
  const files = lines.byFirstWord("key-file");
  const digest = (path: string): string =>
    createHash("sha256")
      .update(files.first(path) ?? "", "base64")
      .digest("hex");
  return recordOf([...new Set(lines.all("keyring"))].map((path) => [path, digest(path)]));
}

const patterns = {
  sources: /^\/etc\/apt($|\/sources\.list)/,
  pins: /^\/etc\/apt($|\/preferences)/,
  keys: /^\/etc\/apt($|\/trusted\.gpg\.d($|\/gpunode))|^\/usr\/share\/keyrings/,
};

export function unread(
  { closedPackageFiles = [], arePackageFilesReadAsRoot }: Partial<PackageFacts>,
  kind: keyof typeof patterns,
): string[] {
  return arePackageFilesReadAsRoot ? [] : closedPackageFiles.filter((it) => patterns[kind].test(it));
}

export function readBeatenPins(lines: TaggedLines): BeatenPin[] {
  return lines.words("beaten-pin").map(([name = "", candidate = "", priority = "", files = ""]) => ({
    name,
    candidate,
    priority,
    files: files.split(","),
  }));
}

const unlessEmpty = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

export function readFacts(lines: TaggedLines): PackageFacts {
  return {
    lostPackages: lines.all("lost"),
    keyrings: readKeyrings(lines),
    packageSources: lines.all("source").map((url) => url.replace(/(?<!\/)\/+$/, "")),
    closedPackageFiles: unlessEmpty(lines.all("closed-apt")),
    beatenPins: unlessEmpty(readBeatenPins(lines)),
    unrankedPins: unlessEmpty(lines.all("unranked-pins")),
  };
}
