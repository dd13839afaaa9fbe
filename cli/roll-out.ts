// What up, upgrade and rollback share: show a plan, ask, apply it, and report each node.
import type * as Explain from "../audit/explain/explain";
import type { FleetPlan, NodePlan, PlanOptions } from "../plan/plan";
import { hasWork, saveLock } from "../plan/plan-fleet";
import { planSession, progressOf } from "./planning";
import type { NodeResult } from "./pulumi/deploy";
import { hasDeployed } from "./pulumi/has-deployed";
import { checkSharedState } from "./pulumi/shared-state";
import { consents, type EngineFlags, type Session } from "./session";
import { indent, nodeDocument, planText, stackSummary } from "./show-plan";
import { isGood, verificationText } from "./show-verification";

/** Its tables are needed only after a failure. */
const explain = (): typeof Explain => require("../audit/explain/explain");

export interface Proposal {
  command: PlanOptions["command"];
  plan: FleetPlan;
  /** A change to the operator's own files. It is made once the plan is agreed, and before any node is changed. */
  files?: { question?: string; write(): void };
  /** More fields for the JSON document. */
  document?: object;
}

async function apply(
  session: Session,
  plan: FleetPlan,
  { backend, stack }: EngineFlags,
): Promise<NodeResult[]> {
  const { fleet, pool } = session;
  saveLock(plan, fleet.lockFile);
  const options = { fleet, plans: plan.nodes, backend, stack };
  // The engine takes seconds to start, and has nothing to add when nodes, lock and state agree.
  if (!plan.nodes.some(hasWork) && hasDeployed(options)) return [];
  const { deploy } = await import("./pulumi/deploy.js");
  return deploy({ ...options, pool, onProgress: progressOf(session) });
}

/** One node's ending. It says verified only of a verification that this run made. */
function report(
  { output }: Session,
  plan: NodePlan,
  result: NodeResult | undefined,
): { good: boolean; document: object } {
  const { name } = plan.node;
  if (plan.status !== "ready")
    return { good: plan.status !== "unreachable", document: { ...nodeDocument(plan), changed: false } };
  const { status = "done", changed = false, verification, message } = result ?? {};
  const ending = status === "done" ? (verification?.status ?? (changed ? "changed" : "unchanged")) : status;
  const findings = status === "failed" ? explain().causesOfFailure(message ?? "") : undefined;
  if (status !== "done") {
    output.say(`${name}: ${status}\n${indent(message ?? "")}`);
    if (findings?.length) output.say(indent(explain().adviceText(findings)));
  } else if (hasWork(plan) || changed) {
    output.say(`${name}: ${ending.replace("-", " ")}: ${stackSummary(plan)}`);
    if (verification) output.say(verificationText(verification));
  }
  return {
    good: status === "done" && (!verification || isGood(verification)),
    document: { ...nodeDocument(plan), status: ending, changed, verification, message, findings },
  };
}

/** Gives the exit code. */
export async function rollOut(session: Session, flags: EngineFlags, proposal: Proposal): Promise<number> {
  const { fleet, output } = session;
  const { command, files } = proposal;
  const agreed = async (plan: FleetPlan, otherwise?: string): Promise<boolean> => {
    output.say(planText(plan, fleet.rollout));
    const count = plan.nodes.filter(hasWork).length;
    const question =
      count === 0 ? otherwise : `Change ${count === 1 ? "this node" : `these ${count} nodes`}?`;
    return question === undefined || consents(session, flags.yes, question);
  };

  await checkSharedState({ fleet, backend: flags.backend, stack: flags.stack });
  let { plan } = proposal;
  const reachedAny = plan.nodes.some(({ status }) => status === "ready");
  const isAgreed = await agreed(plan, reachedAny ? files?.question : undefined);
  const document = proposal.document && { ...proposal.document, written: isAgreed && reachedAny };
  if (!isAgreed) {
    output.document({ nodes: plan.nodes.map(nodeDocument), ...document });
    return 1;
  }
  if (reachedAny) files?.write();
  else if (files?.question) output.say("No node was reached, so nothing was written.");
  let results = reachedAny ? await apply(session, plan, flags) : [];
  if (
    plan.nodes.some((it) => it.status === "ready" && it.stack.driverOnly) &&
    results.every((it) => it.status !== "failed")
  ) {
    // Their new driver can now say what the cards are.
    const next = await planSession(session, { command });
    if (await agreed(next)) {
      const worked = (name: string): boolean => next.nodes.some((it) => it.node.name === name && hasWork(it));
      const later = (await apply(session, next, flags)).filter(({ name }) => worked(name));
      results = [...later, ...results.filter(({ name }) => !worked(name))];
      plan = next;
    }
  }

  const reports = plan.nodes.map((it) =>
    report(
      session,
      it,
      results.find(({ name }) => name === it.node.name),
    ),
  );
  if (reachedAny && !plan.nodes.some(hasWork) && !results.some(({ changed }) => changed))
    output.say(files?.question ? "No node had to change." : "Nothing to change.");
  output.document({ nodes: reports.map((it) => it.document), ...document });
  return reports.every(({ good }) => good) ? 0 : 1;
}
