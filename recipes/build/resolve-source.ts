import { checksumOf } from "../../mirror/upload";
import { reading } from "../../model/refusal";
import { isOnController, type PinnedSource, type SourcePin, type SourceSetting } from "../../model/source";
import type { ResolveContext } from "../resolve-context";

/** A source, as the lock names it. */
export function sourceRequest(requested: SourceSetting): string {
  return requested.kind === "git" ? `(${requested.ref} of ${requested.url})` : `(${requested.kind})`;
}

/** The reverse of `sourceRequest`, for a git source. */
export function gitUrlInRequest(request: string): string | undefined {
  return /\(\S+ of (.+)\)$/.exec(request)?.[1];
}

/** A git ref stays at its locked commit. A folder has no history, so its pin follows its content. */
export async function pinSource(
  context: ResolveContext,
  field: string,
  requested: SourceSetting,
  locked?: SourcePin,
): Promise<PinnedSource> {
  if (requested.kind === "archive") return requested;
  if (requested.kind === "git") {
    const { url, ref } = requested;
    if (locked?.kind === "git") return { kind: "git", url, commit: locked.commit };
    const fix = "Check the ref and the node's network, or give the source as `archive:` with its `sha256:`.";
    const commit = await reading(field, `${ref} of ${url} cannot be found.`, fix, () =>
      context.sources.findCommit(url, ref),
    );
    return { kind: "git", url, commit };
  }
  const { location } = requested;
  if (context.trustsLock && locked && locked.kind !== "git") return { ...locked, location };
  return reading(
    field,
    `The folder ${location} cannot be read.`,
    "Check its path and permissions.",
    async () => {
      if (!isOnController(location))
        return { kind: "folder", location, sha256: await context.sources.readFolder(location) };
      // It is uploaded as an archive.
      return {
        kind: "archive",
        location,
        sha256: (await context.once(`folder ${location}`, () => checksumOf(location))).sha256,
      };
    },
  );
}
