// Finds nodes that the ssh config resolves to the same address. It contacts no node.
import { SshError, type Target } from "../../ssh/connection";
import { type ResolvedTarget, resolveTarget } from "../../ssh/openssh/config";
import { groupedBy } from "../../system/grouped";
import { type PlannedNode, refusePlan } from "../plan";

/** Undefined where the ssh config has a fault, which the login to that node reports. */
export async function resolvedOf(address: Target): Promise<ResolvedTarget | undefined> {
  try {
    return await resolveTarget(address);
  } catch (error) {
    if (error instanceof SshError) return undefined;
    throw error;
  }
}

type Resolve = typeof resolvedOf;

/** Asks ssh once for each address, however many nodes have it as their jump host. */
export function resolvingOnce<T>(resolve: (address: Target) => Promise<T>): (address: Target) => Promise<T> {
  const answers = new Map<string, Promise<T>>();
  return (address) => {
    const key = JSON.stringify(address);
    const answer = answers.get(key) ?? resolve(address);
    answers.set(key, answer);
    return answer;
  };
}

/** One private address behind two jump hosts is two machines. */
async function routeOf(
  { host, port, jumps, proxyCommand }: ResolvedTarget,
  resolve: Resolve,
): Promise<string> {
  const hops = await Promise.all(jumps.map(async (it) => (await resolve(it)) ?? it));
  return JSON.stringify([host, port, hops.map((it) => [it.host, it.port]), proxyCommand]);
}

/** Refuses each node whose key an earlier one has. `why` says what they have in common. */
export function refuseDuplicates<T extends { node: PlannedNode }>(
  all: T[],
  keyOf: (it: T) => string,
  why: (it: T) => string,
): void {
  const problems = groupedBy(all, keyOf).flatMap(([{ node: first }, ...duplicates]) =>
    duplicates.map(
      (it) =>
        `${it.node.places.node}  ${it.node.name}: It is the same machine as ${first.name} (${first.places.node}): ${why(it)}.\n` +
        "  Correct its `host`, its `port` or the ssh config, or remove one of the two.",
    ),
  );
  if (problems.length > 0) throw refusePlan(problems);
}

/** Held nodes and those outside the limit count too: the machine would be changed through its other name. */
export async function refuseSameAddress(
  nodes: PlannedNode[],
  resolve = resolvingOnce(resolvedOf),
): Promise<void> {
  if (nodes.length < 2) return;
  const resolved = await Promise.all(
    nodes.map(async (node) => {
      const target = await resolve(node.address);
      return target ? { node, target, route: await routeOf(target, resolve) } : [];
    }),
  );
  refuseDuplicates(
    resolved.flat(),
    ({ route }) => route,
    ({ target }) => `both resolve to ${target.host}, port ${target.port}`,
  );
}
