import type { FleetPlan, PlanOptions } from "../../plan/plan";
import { planFleet } from "../../plan/plan-fleet";
import { withProgress } from "../print/progress";
import { includedNodes, type Session } from "../session";

export function whilePlanning<T>(
  session: Session,
  work: (progress: PlanOptions["progress"]) => Promise<T>,
): Promise<T> {
  const phase = { title: "Planning", nodes: includedNodes(session) };
  return withProgress(session.output, phase, ({ onProgress }) => work(onProgress));
}

export function planSession(session: Session, options: Partial<PlanOptions> = {}): Promise<FleetPlan> {
  const { nodes, pool, includes, fleet } = session;
  return whilePlanning(session, (progress) =>
    planFleet(nodes, { pool, includes, lockFile: fleet.lockFile, progress, ...options }),
  );
}

export function anyUnreachable({ nodes }: FleetPlan): boolean {
  return nodes.some(({ status }) => status === "unreachable");
}
