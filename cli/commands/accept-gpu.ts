// `verify --accept-gpu`: the operator confirms that a GPU was taken out on purpose, or accepts its failure.
import { busIdIn } from "../../audit/probe/kernel-log";
import { explain, FleetError } from "../../input/problems";
import { knownGpus } from "../../model/facts/known-gpus";
import { probe } from "../../node/probe";
import { acceptGpus } from "../../node/verify/remember-gpus";
import { recordVerification } from "../../node/verify/verify-stack";
import { presentable } from "../../system/sanitise";
import { includedNodes, type Session } from "../session";

function refusal(problem: string, fix: string): FleetError {
  return new FleetError(explain(problem, `${fix} Nothing was changed.`));
}

function parseAddress(text: string): string {
  const busId = /^[\da-f:.]+$/i.test(text) ? busIdIn(text) : undefined;
  if (busId !== undefined) return busId;
  throw refusal(
    `--accept-gpu: ${JSON.stringify(text)} is not a PCI address.`,
    "Give the one that `gpunode audit` names, such as 0000:3b:00.0.",
  );
}

/** `list` is a comma list of PCI addresses. */
export async function acceptOnNode(session: Session, list: string): Promise<void> {
  const busIds = list.split(",").map(parseAddress);
  const [node, ...others] = includedNodes(session);
  // Servers of one model have their GPUs at the same addresses.
  if (!node || others.length > 0) throw refusal("--accept-gpu is for one node.", "Name it with --limit.");
  if (node.hold !== undefined) throw refusal(`${node.name} is held.`, "Take its `hold:` away first.");
  const connection = session.pool.get(node.address);
  const facts = await probe(connection);
  const { present, missing } = knownGpus(facts);
  const broken = [...missing, ...present.filter((it) => it.failure !== undefined)].map((it) => it.busId);
  const unknown = busIds.find((it) => !broken.includes(it));
  if (unknown !== undefined) {
    throw refusal(
      `${node.name}: no GPU at ${unknown} has vanished or failed verification.`,
      broken.length > 0 ? `These have: ${presentable(broken.join(", "))}.` : "Run `gpunode verify` first.",
    );
  }
  await recordVerification(connection, facts, acceptGpus(facts, busIds));
  session.output.note(`${node.name}: accepted the loss of GPU ${busIds.join(", ")}.`);
}
