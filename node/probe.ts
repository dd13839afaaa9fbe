import { needsRoot } from "../facts/apt";
import type { Facts } from "../facts/facts";
import { parseProbe } from "../facts/probe";
import { readProgress } from "../facts/progress";
import { recordOf, TaggedLines } from "../facts/tagged-lines";
import { type Connection, SshError } from "../ssh/connection";
import { printable } from "../ssh/printable";
import { loadLeanScript } from "./script";
import { runTethered } from "./tether";

/** One round trip, with no root and no change. `toolkitPaths` are more folders that may hold a toolkit. */
async function probeAsLogin(connection: Connection, toolkitPaths: string[]): Promise<Facts> {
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

/** Where the login may not read apt's files, root reads them. Without sudo, the facts say what is unread. */
export async function probe(connection: Connection, toolkitPaths: string[] = []): Promise<Facts> {
  const facts = await probeAsLogin(connection, toolkitPaths);
  if (!needsRoot(facts)) return facts;
  try {
    const seen = parseProbe(
      (await connection.run(loadLeanScript("facts/probe-apt.sh"), { sudo: true })).stdout,
    );
    if (!seen) return facts;
    const { keyrings, aptSources, beatenPins, unrankedPins } = seen;
    const files = recordOf([...Object.entries(facts.files), ...Object.entries(seen.files)]);
    return { ...facts, keyrings, aptSources, beatenPins, unrankedPins, files, isAptReadAsRoot: true };
  } catch (error) {
    if (error instanceof SshError && error.kind === "sudo") return facts;
    throw error;
  }
}
