import { homedir } from "node:os";
import * as path from "node:path";

/** A path from the command line as a fleet file in `dir` should say it, so that it holds in a colleague's checkout. */
export function portable(file: string | undefined, dir: string): string | undefined {
  if (file === undefined || file.startsWith("~")) return file;
  const [fromDir, fromHome] = [path.relative(dir, file), path.relative(homedir(), file)];
  if (!fromDir.startsWith("..")) return fromDir;
  return fromHome.startsWith("..") ? path.resolve(file) : `~/${fromHome}`;
}
