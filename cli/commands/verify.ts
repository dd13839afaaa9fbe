import type { Verification } from "../../model/verification";
import { verifyNode } from "../../node/verify/verify-current";
import type { PlannedNode } from "../../plan/plan";
import { isNodeFailure } from "../../ssh/connection";
import { withNodeName } from "../print/by-node";
import { onEachNode } from "../print/progress";
import { tally, tallyText, withSkipped } from "../print/tally";
import { isGood, verificationText } from "../print/verification";
import { includedNodes, openSession, type Session, type SessionFlags } from "../session";
import { acceptOnNode } from "./accept-gpu";

interface Result {
  name: string;
  status: Verification["status"] | "unreachable" | "held";
  generation?: string;
  verification?: Verification;
  message?: string;
}

async function resultOf({ pool, output }: Session, { name, address, hold }: PlannedNode): Promise<Result> {
  // A hold often means that a long job is using the GPUs.
  if (hold !== undefined) return { name, status: "held", message: hold };
  try {
    const { unrecorded, ...result } = await verifyNode(pool.get(address));
    if (unrecorded !== undefined) output.note(`${name}: warning: ${unrecorded}`);
    return withNodeName(name, { name, status: result.verification.status, ...result });
  } catch (error) {
    if (!isNodeFailure(error)) throw error;
    return { name, status: "unreachable", message: error.message };
  }
}

export async function run(_args: string[], flags: SessionFlags & { acceptGpu?: string }): Promise<number> {
  const session = openSession(flags);
  const { output } = session;
  if (flags.acceptGpu !== undefined) await acceptOnNode(session, flags.acceptGpu);
  const results = await onEachNode(output, { title: "Verifying", nodes: includedNodes(session) }, (it) =>
    resultOf(session, it),
  );
  for (const { name, status, generation, verification, message } of results) {
    const heading = [name, status.replace("-", " "), generation ?? message].filter(Boolean).join(": ");
    output.say(verificationText(heading, verification, output.verbose));
  }
  const endings = withSkipped(results, session.nodes);
  output.say(tallyText(endings));
  output.document({ nodes: results, summary: tally(endings) });
  const tried = results.filter(({ status }) => status !== "held");
  return tried.length > 0 && tried.every(({ verification }) => verification && isGood(verification)) ? 0 : 1;
}
