import type { FleetPlan, PlanOptions } from "../../plan/plan";
import { planFleet } from "../../plan/plan-fleet";
import type { Session } from "../session";

export function progressOf({ output }: Session): (node: string, line: string) => void {
  return (node, line) => output.note(`${node}: ${line}`);
}

export function planSession(session: Session, options: Partial<PlanOptions> = {}): Promise<FleetPlan> {
  const { nodes, pool, includes, fleet } = session;
  return planFleet(nodes, {
    pool,
    includes,
    lockFile: fleet.lockFile,
    progress: progressOf(session),
    ...options,
  });
}

export function anyUnreachable({ nodes }: FleetPlan): boolean {
  return nodes.some(({ status }) => status === "unreachable");
}
