import type { PlannedNode } from "../plan/plan";
import { refuseSharedRemoval } from "../plan/sharing";
import { isNodeFailure } from "../ssh/connection";
import { progressOf } from "./planning";
import { destroyNodes } from "./pulumi/deploy";
import { checkSharedState } from "./pulumi/shared-state";
import { consents, type EngineFlags, openSession, type Session } from "./session";
import { indent } from "./show-plan";

/** Only this process has the terminal, so host keys and passwords are asked for before the engine starts. */
async function logIn({ pool }: Session, { address }: PlannedNode): Promise<void> {
  try {
    await pool.get(address).run("true", { sudo: true });
  } catch (error) {
    // The engine meets the same error, and reports it with its node.
    if (!isNodeFailure(error)) throw error;
  }
}

export async function run(_args: string[], flags: EngineFlags): Promise<number> {
  const session = openSession(flags);
  const { fleet, nodes, includes, pool, output } = session;
  await checkSharedState({ fleet, backend: flags.backend, stack: flags.stack });
  const going = nodes.filter(({ name, hold }) => includes(name) && hold === undefined);
  output.say(
    `From ${going.map(({ name }) => name).join(", ") || "no node"} this removes the generations, the environment, and the ` +
      "packages that gpunode installed, a driver included. What was there before stays.",
  );
  if (going.length > 0 && !(await consents(session, flags.yes, "Remove them?"))) {
    output.document({ nodes: [] });
    return 1;
  }
  await Promise.all(going.map((node) => logIn(session, node)));
  await refuseSharedRemoval(nodes, includes, pool);
  const { backend, stack } = flags;
  const results = await destroyNodes({
    fleet,
    nodes,
    includes,
    pool,
    backend,
    stack,
    onProgress: progressOf(session),
  });
  const endings = results
    .filter(({ name }) => includes(name))
    .map(({ name, status, changed, message }) => {
      const isHeld = !going.some((it) => it.name === name);
      return {
        name,
        status: isHeld ? "held" : status !== "done" ? status : changed ? "removed" : "unchanged",
        message,
      };
    });
  for (const { name, status, message } of endings)
    output.say(`${name}: ${status}${message ? `\n${indent(message)}` : ""}`);
  output.document({ nodes: endings });
  return endings.some(({ status }) => status === "failed" || status === "pending") ? 1 : 0;
}
