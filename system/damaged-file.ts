import { readFileSync } from "node:fs";

/** A file that is missing, or that this user may not read, is not damaged. */
export function isDamaged(file: string, isSound: (text: string) => unknown): boolean {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch {
    return false;
  }
  try {
    return !isSound(text);
  } catch {
    return true;
  }
}
