// The files that `-o` names.
import { accessSync, constants, realpathSync, statSync } from "node:fs";
import * as path from "node:path";
import { explain, refuse } from "../../input/problems";
import { shownName } from "../../input/text-file";
import { ControllerError } from "../../system/controller-error";
import { replaceFile } from "../../system/replace-file";

const endings = { json: ".json", csv: ".csv", prometheus: ".prom", html: ".html" };
export type FileFormat = keyof typeof endings;

export interface ReportFile<Format extends FileFormat = FileFormat> {
  file: string;
  format: Format;
}

/** Where a write to this name lands, whatever links lead there. */
export function realPathOf(file: string): string {
  try {
    return realpathSync(file);
  } catch {
    const folder = path.dirname(path.resolve(file));
    return path.join(realPathOf(folder), path.basename(file));
  }
}

function whyNotWritable(file: string): [cause: string, fix: string] | undefined {
  const realPath = realPathOf(file);
  try {
    if (statSync(realPath, { throwIfNoEntry: false })?.isFile() === false)
      return ["It is there, and is not a regular file.", "Choose another name."];
    // The report is written beside it, then renamed.
    accessSync(`${path.dirname(realPath)}/`, constants.W_OK | constants.X_OK);
    return undefined;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return ["Its folder does not exist.", "Make the folder, or check the path."];
    return [`It cannot be written (${code}).`, "Check the path, and the folder's permissions."];
  }
}

/** Refuses a file that could not be written, or that is one of the command's `inputs`. */
export function reportFiles<Format extends FileFormat>(
  files: string[],
  formats: Format[],
  inputs: (string | undefined)[] = [],
): ReportFile<Format>[] {
  return files.map((file) => {
    const refused = (cause: string, fix: string): Error =>
      refuse([explain(`-o ${shownName(file)}  ${cause}`, fix)]);
    const format = formats.find((it) => file.toLowerCase().endsWith(endings[it]));
    if (!format) {
      const known = formats.map((it) => endings[it]).join(", ");
      throw refused("Its extension is not that of a report format.", `End the name with one of ${known}.`);
    }
    if (inputs.some((it) => it !== undefined && realPathOf(it) === realPathOf(file)))
      throw refused("This command reads that file, and the report would replace it.", "Choose another name.");
    const found = whyNotWritable(file);
    if (found) throw refused(...found);
    return { file, format };
  });
}

/** A reader sees the old file or the new, never a part. One that fails does not stop the others. */
export async function writeReports<Format extends FileFormat>(
  files: ReportFile<Format>[],
  textOf: (format: Format) => string | Promise<string>,
): Promise<void> {
  const failures: string[] = [];
  for (const { file, format } of files) {
    const text = await textOf(format);
    try {
      replaceFile(realPathOf(file), text);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      failures.push(
        explain(
          `-o ${shownName(file)}  It could not be written (${code}).`,
          "Check its folder and the free space.",
        ),
      );
    }
  }
  if (failures.length > 0) throw new ControllerError(failures.join("\n"));
}
