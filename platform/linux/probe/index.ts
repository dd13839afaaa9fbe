import type { Facts } from "../../../model/facts/facts";
import { type Connection, SshError } from "../../../ssh/connection";
import { tailLine } from "../../../system/sanitise";
import { loadLeanScript } from "../../../system/script";
import { TaggedLines } from "../../../system/tagged-lines";
import { readProgress } from "./progress";
import { runWithWatchdog } from "./watchdog";

/** It takes one round trip, and needs no root. */
export async function probe(
  connection: Connection,
  toolkitPaths: string[],
  parse: (output: string) => Facts | undefined,
): Promise<Facts> {
  const { stdout, code } = await runWithWatchdog(connection, loadLeanScript("node/probe/probe.sh"), {
    args: toolkitPaths,
  });
  const facts = parse(stdout);
  if (facts) return facts;
  const { at } = readProgress(new TaggedLines(stdout));
  const fix = at
    ? `It was reading ${tailLine(at)}. Check that this login can read that, and \`dmesg\` for disk errors.`
    : "Check that this login can run /bin/sh on a Linux machine.";
  throw new SshError("output", `The probe ended early, with exit code ${code}. ${fix}`);
}
