// What a node's requests are answered from. It is the one file of this folder that a run with no mirror loads.
import type { Connection } from "../../ssh/connection";
import type { Relay, RelayKind } from "./relay";

export interface Wanted {
  /** An http(s) URL, or `git:COMMIT`. */
  url: string;
  sha256?: string;
}

/** `absent` may be harmless: apt asks for several forms of an index, and a repository has only some. */
export type Answer =
  { file: string; bytes: number } | { file?: never; flaw: "absent" | "damaged" | "failed"; reason: string };

/** What stands behind a node's request. */
export interface Asker {
  /** Who names the URL's host: what gpunode gave the script, or only the node's own apt sources. */
  namedBy: "script" | "node" | "nothing";
  /** The node is this machine. */
  isLocal: boolean;
}

export interface Supply {
  /** Whether it downloads what it is asked for. */
  readonly isFilling: boolean;
  /** Changes when the indexes do. */
  stamp(): string;
  /** What to do about a file that it cannot give. */
  readonly fix: string;
  /** With no `asker`, the controller itself asks. */
  find(wanted: Wanted, asker?: Asker): Promise<Answer>;
  findCheckout(url: string, commit: string): Promise<Answer>;
  /** A file that holds what `git ls-remote` said of the ref. */
  findRef(url: string, ref: string): Promise<Answer>;
}

/** Reads a mirror folder, and never the network. */
export function mirrorAt(folder: string | undefined): Supply | undefined {
  return folder === undefined
    ? undefined
    : (require("./folder") as typeof import("./folder")).openFolder(folder);
}

/** `urls` are those that the fleet file and the lock give the script. */
export function relayTo(
  connection: Connection,
  supply: Supply,
  kind: RelayKind,
  urls: readonly string[] = [],
): Relay {
  return new (require("./relay") as typeof import("./relay")).Relay(connection, supply, kind, urls);
}

/** The mirror does not hold a repository that is on the node's own disk. */
export function isOnNetwork(gitUrl: string): boolean {
  return !/^(file:|\/)/.test(gitUrl);
}
