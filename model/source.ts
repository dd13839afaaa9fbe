import * as z from "zod";

export const checksum = z.string().regex(/^[0-9a-f]{64}$/);

/**
 * Where a file is: an `http(s)://` URL that the node downloads, a `file:///` path on the node, or an absolute
 * path on the controller, which is uploaded.
 */
export type Location = string;

export type SourceSetting =
  | { kind: "git"; url: string; ref: string }
  | { kind: "archive"; location: Location; sha256: string }
  | { kind: "folder"; location: Location };

export interface PinnedFile {
  location: Location;
  sha256: string;
}

/** A `folder` is on the node. A folder on the controller is sent as an archive. */
export type PinnedSource =
  | { kind: "git"; url: string; commit: string }
  | ({ kind: "archive" } & PinnedFile)
  | ({ kind: "folder" } & PinnedFile);

export function pinOfSource(source: PinnedSource): SourcePin {
  return source.kind === "git"
    ? { kind: "git", commit: source.commit }
    : { kind: source.kind, sha256: source.sha256 };
}

export const sourcePin = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("git"), commit: z.string().regex(/^[0-9a-f]{40,64}$/) }),
  z.strictObject({ kind: z.enum(["archive", "folder"]), sha256: checksum }),
]);
export type SourcePin = z.infer<typeof sourcePin>;

export function sourceId(source: SourcePin): string {
  return "commit" in source ? source.commit : source.sha256;
}

export function isOnController(location: Location): boolean {
  return location.startsWith("/");
}

/** Reads a source's pin from a manifest, which may have more fields. */
export const sourceInManifest = z.discriminatedUnion("kind", [
  sourcePin.options[0].strip(),
  sourcePin.options[1].strip(),
]);
