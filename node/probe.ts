import type { Facts } from "../facts/facts";
import { parseProbe } from "../facts/probe";
import { readProgress } from "../facts/progress";
import { TaggedLines } from "../facts/tagged-lines";
import { type Connection, SshError } from "../ssh/connection";
import { printable } from "../ssh/printable";
import { loadLeanScript } from "./script";
import { runTethered } from "./tether";

/** One round trip, with no root and no change. `toolkitPaths` are more folders that may hold a toolkit. */
export async function probe(connection: Connection, toolkitPaths: string[] = []): Promise<Facts> {
  const { stdout, code } = await runTethered(connection, loadLeanScript("facts/probe.sh"), {
    args: toolkitPaths,
  });
  const facts = parseProbe(stdout);
  if (facts) return facts;
  const { at } = readProgress(new TaggedLines(stdout));
  const fix = at
    ? `It was reading ${printable(at)}. Check that this login can read that, and \`dmesg\` for disk errors.`
    : "Check that this login can run /bin/sh on a Linux machine.";
  throw new SshError("output", `The probe ended early, with exit code ${code}. ${fix}`);
}
