// Programs of this machine that some tests need.
import fs from "node:fs";
import path from "node:path";
import { describeUnless, testUnless } from "./describe-unless";

/** The first of these names that is on PATH. */
export function onPath(names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  return names.flatMap((name) => folders.map((it) => path.join(it, name))).find((it) => fs.existsSync(it));
}

/** The problem, if none of these names is on PATH. */
export const lacks = (names: string[]) => (onPath(names) ? undefined : `There is no ${names[0]} on PATH.`);

export const needsLinux = process.platform === "linux" ? undefined : "It needs Linux.";

/** `describe` for tests that need one of these programs. Without it they are skipped, with the reason; CI fails. */
export function describeWith(programs: string[], name: string, tests: () => void): void {
  describeUnless(lacks(programs), name, tests);
}

export function testWith(programs: string[], name: string, body: () => void | Promise<void>): void {
  testUnless(lacks(programs))(name, async () => body());
}
