// The last lines of a run that may have changed nodes.
import { type NodeResult, RunCutOff } from "../../engine/engine-error";
import { exitCodeOf } from "../print/failure";
import { type Ending, tally, tallyText } from "../print/tally";
import type { EngineFlags, Session } from "../session";
import { goOnWith, leftIn } from "./node-state";

export interface RunResults {
  results: NodeResult[];
  /** What cut the run off, on this machine. No node is to blame for it. */
  cause?: Error;
}

/** The results of a run. If it is cut off, each node that it was working on is asked where it stands. */
export async function resultsOf(session: Session, run: Promise<NodeResult[]>): Promise<RunResults> {
  try {
    return { results: await run };
  } catch (error) {
    if (!(error instanceof RunCutOff)) throw error;
    session.output.note("The run has stopped. Reading where each node stands.");
    const results = error.results.map(async (result) => {
      const node = session.nodes.find(({ name }) => name === result.name);
      if (!node || result.status !== "interrupted") return result;
      const lines = [await leftIn(session.pool, node), result.message];
      return { ...result, message: lines.filter(Boolean).join("\n") };
    });
    return { results: await Promise.all(results), cause: error.cause };
  }
}

interface Closing {
  /** Every node of the fleet. */
  endings: Ending[];
  isGood: boolean;
  document: object;
  cause?: Error;
  /** The command that goes on after `cause`. */
  next: "up" | "destroy";
}

/** Prints the count and the JSON document, and gives the exit code. */
export function close({ output }: Session, flags: EngineFlags, closing: Closing): number {
  const { endings, cause } = closing;
  const message = cause && `${cause.message}\n${goOnWith(closing.next, flags)}`;
  if (message) output.note(message);
  output.say(tallyText(endings));
  output.document({ ...closing.document, summary: tally(endings), ...(message && { error: { message } }) });
  // Even after a refusal it is not 2, which says that no node was changed.
  if (cause) return exitCodeOf(cause) === 2 ? 1 : (exitCodeOf(cause) ?? 1);
  return closing.isGood ? 0 : 1;
}
