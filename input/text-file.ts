// Reading a text that a person saved or pasted.
import { createReadStream, readFileSync, statSync } from "node:fs";
import * as path from "node:path";
import { explain, type FleetError, refuse } from "./problems";

/** A file's name as messages give it: from the working folder when it is inside it. */
export function shownName(file: string): string {
  const relative = path.relative(process.cwd(), file);
  return relative === "" || relative.startsWith("..") ? file : relative;
}

function unreadable(name: string, cause: string, fix: string): FleetError {
  return refuse([explain(`${name}  ${cause}`, fix)]);
}

function readFailure(name: string, error: unknown): FleetError {
  const { code } = error as NodeJS.ErrnoException;
  if (code === "ENOENT") return unreadable(name, "There is no such file.", "Check the path.");
  if (code === "EISDIR") return unreadable(name, "This is a folder.", "Name the file inside it.");
  return unreadable(name, `It cannot be read (${code}).`, "Check its path and permissions.");
}

function decoded(bytes: Buffer): string {
  const mark = bytes.toString("hex", 0, 2);
  return new TextDecoder({ fffe: "utf-16le", feff: "utf-16be" }[mark] ?? "utf-8").decode(bytes);
}

/** Undefined if there is no such file. */
export function readText(file: string, maxMegabytes: number): string | undefined {
  const name = shownName(file);
  let bytes: Buffer | undefined;
  try {
    const stat = statSync(file);
    if (!stat.isCharacterDevice() && stat.size <= maxMegabytes * 1e6) bytes = readFileSync(file);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
    throw readFailure(name, error);
  }
  if (!bytes) throw unreadable(name, `It is not a file of at most ${maxMegabytes} MB.`, "Check the path.");
  const text = decoded(bytes);
  if (text.includes("\0"))
    throw unreadable(name, "It is not text.", "Check the path, or save the file as UTF-8.");
  return text;
}

/** The name of a file on the command line, where `-` is standard input. */
export function givenName(file: string): string {
  return file === "-" ? "standard input" : shownName(file);
}

/** A file named on the command line, which may be a pipe or `-`. */
export async function readGivenText(file: string, maxMegabytes: number): Promise<string> {
  const name = givenName(file);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (file === "-"
      ? process.stdin
      : createReadStream(file)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > maxMegabytes * 1e6) break;
    }
  } catch (error) {
    throw readFailure(name, error);
  }
  if (size > maxMegabytes * 1e6)
    throw unreadable(name, `It is larger than ${maxMegabytes} MB.`, "Check the path, or give a part of it.");
  // A crash leaves NULs in a log, and PowerShell writes UTF-16 into the middle of one.
  return decoded(Buffer.concat(chunks)).replaceAll("\0", "");
}
