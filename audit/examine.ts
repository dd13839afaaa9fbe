import { type Examination, parseExamination } from "../facts/examination";
import { readProgress } from "../facts/progress";
import { TaggedLines } from "../facts/tagged-lines";
import { loadLeanScript } from "../node/script";
import { runTethered } from "../node/tether";
import { type Connection, isNodeFailure } from "../ssh/connection";
import type { Finding } from "./finding";
import { failureFinding, lackFinding, outputFinding, outputLimitMib, stallFindings } from "./unread";

export interface ExamineOptions {
  /** More folders that may hold a toolkit. */
  toolkitPaths: string[];
  /** For connecting and reading together. Waiting behind other nodes' handshakes, or at a prompt, does not count. */
  timeoutMs: number;
  /** Whether to start a login shell, which runs the user's startup files. Default: true. */
  loginShell?: boolean;
}

export interface Examined extends Examination {
  /** One where a side path hung, such as a home, and the rest of the node was read. */
  findings: Finding[];
}

/** One round trip. A node that cannot be read gives the one finding that says why. */
export async function examine(
  connection: Connection,
  { toolkitPaths, timeoutMs, loginShell = true }: ExamineOptions,
): Promise<Examined | Finding> {
  // One tool may take a third of the time. That leaves enough to read the rest, or to ask the mounts.
  const patienceMs = timeoutMs / 3;
  const options = {
    args: toolkitPaths,
    env: {
      GPUNODE_PATIENCE: String(Math.max(Math.floor(patienceMs / 1000), 1)),
      GPUNODE_NO_LOGIN_SHELL: loginShell ? "" : "yes",
    },
    timeoutMs,
    timesConnecting: true,
    maxOutputMib: outputLimitMib,
  };
  try {
    const result = await runTethered(connection, loadLeanScript("facts/examine.sh"), options, patienceMs);
    // A mount that was asked just before the end has had no time to answer, so stderr is left out.
    const lines = new TaggedLines(result.stdout);
    const progress = readProgress(lines);
    if (progress.lacks.length > 0) return lackFinding(progress.lacks);
    const examination = parseExamination(lines);
    return examination
      ? { ...examination, findings: stallFindings(progress) }
      : outputFinding(result, progress);
  } catch (error) {
    if (!isNodeFailure(error)) throw error;
    return failureFinding(error, timeoutMs);
  }
}
