// Replacing a fleet file that someone else wrote.
import * as fs from "node:fs";
import { explain, type FleetError, refuse } from "../../input/problems";
import { readText, shownName } from "../../input/text-file";
import { replaceFile } from "../../system/replace-file";

/** In the encoding, and with the byte order mark, that the file has. */
function encoded(text: string, old: Buffer): Buffer {
  const mark = old.toString("hex", 0, 3);
  if (mark.startsWith("fffe")) return Buffer.from(`\uFEFF${text}`, "utf16le");
  if (mark.startsWith("feff")) return Buffer.from(`\uFEFF${text}`, "utf16le").swap16();
  return Buffer.from(mark === "efbbbf" ? `\uFEFF${text}` : text);
}

/** Puts `after` in place of `before`, in one rename. A link to the file and its permissions stay. */
export function rewriteFleetFile(file: string, before: string, after: string): void {
  const refusal = (cause: string, fix: string): FleetError =>
    refuse([explain(`${shownName(file)}  ${cause}`, fix)]);
  if (readText(file, 2) !== before)
    throw refusal("It has changed since it was read.", "Run the command again.");
  if (after === before) return;
  const real = fs.realpathSync(file);
  const old = fs.readFileSync(real);
  if (!encoded(before, old).equals(old)) throw refusal("It is not valid UTF-8.", "Save it as UTF-8.");
  try {
    fs.accessSync(real, fs.constants.W_OK);
    replaceFile(real, encoded(after, old));
  } catch (error) {
    const cause = `It cannot be written (${(error as NodeJS.ErrnoException).code}).`;
    throw refusal(cause, "Check that it and its folder are writable, and that the disk has room.");
  }
}
