import { homedir } from "node:os";
import * as path from "node:path";

/** Converts a path from the command line for a fleet file in `dir`, so that it also works in a colleague's checkout. */
export function portable(file: string | undefined, dir: string): string | undefined {
  if (file === undefined || file.startsWith("~")) return file;
  const [fromDir, fromHome] = [path.relative(dir, file), path.relative(homedir(), file)];
  if (!fromDir.startsWith("..")) return fromDir;
  return fromHome.startsWith("..") ? path.resolve(file) : `~/${fromHome}`;
}
