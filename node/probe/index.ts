import type { Facts } from "../../model/facts/facts";
import { needsRoot } from "../../platform/apt/probe/parse";
import { readProgress } from "../../platform/linux/probe/progress";
import { runWithWatchdog } from "../../platform/linux/probe/watchdog";
import { type Connection, SshError } from "../../ssh/connection";
import { tailLine } from "../../system/sanitise";
import { loadLeanScript } from "../../system/script";
import { recordOf, TaggedLines } from "../../system/tagged-lines";
import { parseProbe } from "./parse";

/** One round trip, with no root and no change. `toolkitPaths` are more folders that may hold a toolkit. */
async function probeAsLogin(connection: Connection, toolkitPaths: string[]): Promise<Facts> {
  const { stdout, code } = await runWithWatchdog(connection, loadLeanScript("node/probe/probe.sh"), {
    args: toolkitPaths,
  });
  const facts = parseProbe(stdout);
  if (facts) return facts;
  const { at } = readProgress(new TaggedLines(stdout));
  const fix = at
    ? `It was reading ${tailLine(at)}. Check that this login can read that, and \`dmesg\` for disk errors.`
    : "Check that this login can run /bin/sh on a Linux machine.";
  throw new SshError("output", `The probe ended early, with exit code ${code}. ${fix}`);
}

/** Where the login may not read apt's files, root reads them. Without sudo, the facts say what is unread. */
export async function probe(connection: Connection, toolkitPaths: string[] = []): Promise<Facts> {
  const facts = await probeAsLogin(connection, toolkitPaths);
  if (!needsRoot(facts)) return facts;
  try {
    const seen = parseProbe(
      (await connection.run(loadLeanScript("platform/apt/probe/as-root.sh"), { sudo: true })).stdout,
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
