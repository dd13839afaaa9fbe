// What a node's requests are answered from.

export interface Wanted {
  /** An http(s) URL, or `git:COMMIT`. */
  url: string;
  sha256?: string;
}

/** `absent` may be harmless: a package manager asks for several forms of an index, and a repository has only some. */
export type Answer =
  { file: string; bytes: number } | { file?: never; flaw: "absent" | "damaged" | "failed"; reason: string };

/** Where a node's request comes from. */
export interface Requester {
  /** Who names the URL's host: what gpunode gave the script, or only the node's own package sources. */
  namedBy: "script" | "node" | "nothing";
  /** The node is this machine. */
  isLocal: boolean;
}

export interface DownloadSource {
  /** Whether it downloads what it is asked for. */
  readonly isFilling: boolean;
  /** Changes when the indexes do. */
  stamp(): string;
  /** What to do about a file that it cannot give. */
  readonly fix: string;
  /** With no `requester`, the controller itself asks. */
  find(wanted: Wanted, requester?: Requester): Promise<Answer>;
  findCheckout(url: string, commit: string): Promise<Answer>;
  /** A file that holds what `git ls-remote` said of the ref. */
  findRef(url: string, ref: string): Promise<Answer>;
}

/** The mirror does not hold a repository that is on the node's own disk. */
export function isOnNetwork(gitUrl: string): boolean {
  return !/^(file:|\/)/.test(gitUrl);
}
