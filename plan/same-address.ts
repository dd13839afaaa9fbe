// Two names that the ssh config leads to one place. It reaches no node.
import { groupedBy } from "../catalog/grouped";
import { type ResolvedTarget, resolveTarget } from "../ssh/config";
import { SshError } from "../ssh/connection";
import { type PlannedNode, refusePlan } from "./plan";

/** Undefined where the ssh config has a fault, which the login to that node reports. */
export function resolvedOf({ address }: PlannedNode): ResolvedTarget | undefined {
  try {
    return resolveTarget(address);
  } catch (error) {
    if (error instanceof SshError) return undefined;
    throw error;
  }
}

/** One private address behind two jump hosts is two machines. */
function routeOf({ host, port, jump, proxyCommand }: ResolvedTarget): string {
  return JSON.stringify([host, port, jump && routeOf(jump), proxyCommand]);
}

/** Refuses each node whose key an earlier one has. `why` says what they have in common. */
export function refuseTwins<T extends { node: PlannedNode }>(
  all: T[],
  keyOf: (it: T) => string,
  why: (it: T) => string,
): void {
  const problems = groupedBy(all, keyOf).flatMap(([{ node: first }, ...twins]) =>
    twins.map(
      (it) =>
        `${it.node.places.node}  ${it.node.name}: It is the same machine as ${first.name} (${first.places.node}): ${why(it)}.\n` +
        "  Correct its `host`, its `port` or the ssh config, or remove one of the two.",
    ),
  );
  if (problems.length > 0) throw refusePlan(problems);
}

/** Held nodes and those outside the limit count too: the machine would be changed through its other name. */
export function refuseSameAddress(nodes: PlannedNode[]): void {
  if (nodes.length < 2) return;
  const resolved = nodes.flatMap((node) => {
    const target = resolvedOf(node);
    return target ? { node, target } : [];
  });
  refuseTwins(
    resolved,
    ({ target }) => routeOf(target),
    ({ target }) => `both come to ${target.host}, port ${target.port}`,
  );
}
