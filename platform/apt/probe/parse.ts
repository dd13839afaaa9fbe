// What the probe reads of apt.
import { createHash } from "node:crypto";
import type { AptFacts, BeatenPin } from "../../../model/facts/apt";
import { recordOf, type TaggedLines } from "../../../system/tagged-lines";

/** The SHA-256 of each, by its path. */
function readKeyrings(lines: TaggedLines): AptFacts["keyrings"] {
  const files = lines.byFirstWord("key-file");
  const digest = (path: string): string =>
    createHash("sha256")
      .update(files.first(path) ?? "", "base64")
      .digest("hex");
  return recordOf([...new Set(lines.all("keyring"))].map((path) => [path, digest(path)]));
}

const places = {
  sources: /^\/etc\/apt($|\/sources\.list)/,
  pins: /^\/etc\/apt($|\/preferences)/,
  keys: /^\/etc\/apt($|\/trusted\.gpg\.d($|\/gpunode))|^\/usr\/share\/keyrings/,
};

/** The closed files and folders of that kind which nobody has read. What they may hold is not missing. */
export function unreadApt(
  { closedApt = [], isAptReadAsRoot }: AptFacts,
  kind: keyof typeof places,
): string[] {
  return isAptReadAsRoot ? [] : closedApt.filter((it) => places[kind].test(it));
}

/** Whether root would see facts that the login did not. */
export function needsRoot(facts: AptFacts): boolean {
  const kinds = ["sources", "pins", "keys"] as const;
  return facts.unrankedPins !== undefined || kinds.some((it) => unreadApt(facts, it).length > 0);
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

export function readApt(lines: TaggedLines): AptFacts {
  return {
    lostPackages: lines.all("lost"),
    keyrings: readKeyrings(lines),
    aptSources: lines.all("source").map((url) => url.replace(/(?<!\/)\/+$/, "")),
    closedApt: unlessEmpty(lines.all("closed-apt")),
    beatenPins: unlessEmpty(readBeatenPins(lines)),
    unrankedPins: unlessEmpty(lines.all("unranked-pins")),
  };
}
