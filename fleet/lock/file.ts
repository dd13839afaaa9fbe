import { Document, visit } from "yaml";
import { explain, FleetError, quoted } from "../../input/problems";
import { readText, shownName } from "../../input/text-file";
import { sha256Of } from "../../system/digest";
import { replaceFile } from "../../system/replace-file";
import { parseYaml } from "../yaml/file";
import { emptyLock, type Lock, lockSchema, newestLockFormat } from ".";

const RESTORE =
  "Restore the file from version control, or delete it and run `gpunode lock` to pin the versions again.";

export function readLock(file: string): Lock {
  const text = readText(file, 50);
  if (text === undefined) return emptyLock();
  const source = parseYaml(text, file, { asTyped: false });
  // Treating an empty file as "nothing is pinned" would silently change every version.
  if (source.value === null) {
    throw source.refuse([{ path: [], message: explain("The lock file is empty.", RESTORE) }]);
  }
  const { format } = source.value as { format?: unknown };
  if (typeof format === "number" && format > newestLockFormat) {
    const cause = `A newer gpunode wrote this lock, in format ${format}; this one reads up to format ${newestLockFormat}.`;
    throw source.refuse([{ path: ["format"], message: explain(cause, "Upgrade gpunode.") }]);
  }
  const result = lockSchema.safeParse(source.value);
  if (result.success) return result.data;
  throw source.refuse(
    result.error.issues.map((issue) => {
      const unknown = issue.code === "unrecognized_keys";
      const path = unknown ? [...issue.path, ...issue.keys.slice(0, 1)] : issue.path;
      const what = path.length > 0 ? quoted(String(path.at(-1))) : "The file";
      const cause = `${what} is not as gpunode writes it (${unknown ? "unknown key" : issue.message}).`;
      return { path, message: explain(cause, RESTORE) };
    }),
  );
}

/** Compares by code unit, so that the locale has no effect. */
function byText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}

function lockText(lock: Lock): string {
  // Parsing makes a copy with its keys in the schema's order, and keeps an unreadable lock off the disk.
  const { format, targets, moves = {} } = lockSchema.parse(lock);
  for (const entries of Object.values(targets).flatMap((target) => Object.values(target))) {
    entries?.sort((a: { wish: string }, b: { wish: string }) => byText(a.wish, b.wish));
  }
  const sorted = (map: object): Map<string, unknown> =>
    new Map(Object.entries(map).sort(([a], [b]) => byText(a, b)));
  const document = new Document(
    { format, targets: sorted(targets), ...(Object.keys(moves).length > 0 && { moves: sorted(moves) }) },
    { aliasDuplicateObjects: false },
  );
  document.commentBefore = " Written by gpunode. Commit it; move versions with `gpunode lock --update`.";
  visit(document, {
    Map(_, map) {
      if ((map.has("name") && map.has("sha256")) || typeof map.get("to") === "string") map.flow = true;
    },
  });
  return document.toString({ lineWidth: 0 });
}

/** The start of what `sha256sum` prints for the lock's file, by which it can be found in version control. */
export function lockDigest(lock: Lock): string {
  return sha256Of(lockText(lock)).slice(0, 12);
}

export function writeLock(file: string, lock: Lock): void {
  const text = lockText({ ...lock, format: newestLockFormat });
  try {
    replaceFile(file, text);
  } catch (error) {
    const cause = `${shownName(file)}  It cannot be written (${(error as NodeJS.ErrnoException).code}).`;
    throw new FleetError(explain(cause, "Check that its folder exists, is writable and has room."));
  }
}
