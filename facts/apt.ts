// What the probe reads of apt.
import { createHash } from "node:crypto";
import { recordOf, type TaggedLines } from "./tagged-lines";

/** A package that gpunode pins, and that apt would move all the same. */
export interface BeatenPin {
  name: string;
  /** The version that apt would install now. */
  candidate: string;
  /** That of the pinned version. */
  priority: string;
  /** The owner's files of pins that name it. */
  files: string[];
}

export interface AptFacts {
  /** The distribution's packages that a build needed, and that have been removed since. */
  lostPackages: string[];
  /** The SHA-256 of each keyring that may be that of NVIDIA's repository, by path. */
  keyrings: Record<string, string>;
  /** The URLs in apt's sources, with no trailing slash. A path may hold a token, so show only the host. */
  aptSources: string[];
  /** apt's files and folders that the login may not read. */
  closedApt?: string[];
  /** Whether the facts of apt were read again as root, so that nothing is missing from them. */
  isAptReadAsRoot?: boolean;
  beatenPins?: BeatenPin[];
  /** Files whose pins may beat gpunode's, where apt could not be asked. */
  unrankedPins?: string[];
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
