import { checksumOf } from "../../mirror/upload";
import { reading } from "../../model/refusal";
import { isOnController, type PinnedSource, type SourcePin, type SourceSetting } from "../../model/source";
import type { ResolveContext } from "../resolve-context";

/** A source, as the lock names it. */
export function sourceWish(wished: SourceSetting): string {
  return wished.kind === "git" ? `(${wished.ref} of ${wished.url})` : `(${wished.kind})`;
}

/** The repository that a wish for a git source names. */
export function gitUrlInWish(wish: string): string | undefined {
  return /\(\S+ of (.+)\)$/.exec(wish)?.[1];
}

/** A git ref stays at its locked commit. A folder has no past to go back to, so its pin follows its content. */
export async function pinSource(
  context: ResolveContext,
  field: string,
  wished: SourceSetting,
  locked?: SourcePin,
): Promise<PinnedSource> {
  if (wished.kind === "archive") return wished;
  if (wished.kind === "git") {
    const { url, ref } = wished;
    if (locked?.kind === "git") return { kind: "git", url, commit: locked.commit };
    const fix = "Check the ref and the node's network, or give the source as `archive:` with its `sha256:`.";
    const commit = await reading(field, `${ref} of ${url} cannot be found.`, fix, () =>
      context.sources.findCommit(url, ref),
    );
    return { kind: "git", url, commit };
  }
  const { location } = wished;
  if (context.trustsLock && locked && locked.kind !== "git") return { ...locked, location };
  return reading(
    field,
    `The folder ${location} cannot be read.`,
    "Check its path and permissions.",
    async () => {
      if (!isOnController(location))
        return { kind: "folder", location, sha256: await context.sources.readFolder(location) };
      // It travels as an archive.
      return {
        kind: "archive",
        location,
        sha256: (await context.once(`folder ${location}`, () => checksumOf(location))).sha256,
      };
    },
  );
}
