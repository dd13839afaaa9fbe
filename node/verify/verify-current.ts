import type { z } from "zod";
import type { Facts } from "../../model/facts/facts";
import { damagedParts } from "../../model/facts/generations";
import { type KnownGpu, recordedGpus } from "../../model/facts/known-gpus";
import { NodeError } from "../../model/node-error";
import type { Verification } from "../../model/verification";
import { loginProblems } from "../../recipes/environment/login-blocks";
import { manifestToVerify } from "../../recipes/generation/manifest";
import { type Connection, SshError } from "../../ssh/connection";
import { probe } from "../probe";
import { driverFaults, gpuFaults, linkFaults, packageFaults } from "./faults";
import { rememberGpus } from "./remember-gpus";
import { recordVerification, verifyStack } from "./verify-stack";

export interface CurrentVerification {
  generation?: string;
  verification: Verification;
  /** Why the node has no record of a result that changes what it knew. */
  unrecorded?: string;
}

function parseManifest(text: string): z.infer<typeof manifestToVerify> | undefined {
  try {
    return manifestToVerify.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function withProblems(verification: Verification, more: string[]): Verification {
  if (more.length === 0) return verification;
  return { ...verification, status: "failed", problems: [...verification.problems, ...more] };
}

const essence = (gpus: KnownGpu[]): string =>
  gpus.map(({ busId, failure }) => `${busId} ${failure !== undefined}`).join();

/**
 * Proves what the node runs now, by its own manifest: it needs no lock and no repository. It needs root only to
 * record a failure or the end of one, and a login that may not do that still gets its answer.
 */
export async function verifyCurrent(connection: Connection, facts: Facts): Promise<CurrentVerification> {
  const { current } = facts;
  const manifest = parseManifest((await connection.run("cat /opt/gpunode/current/manifest.json")).stdout);
  if (current === undefined || manifest === undefined) {
    const problems = [
      "The node has no whole generation that is current. Run `gpunode up`.",
      ...gpuFaults(facts),
    ];
    return { verification: { status: "failed", deviceQuery: null, gpus: [], problems } };
  }
  const damage = damagedParts(facts, current).map(
    (part) => `Files of the generation's ${part} are missing or changed. \`gpunode up\` puts them back.`,
  );
  const seen = withProblems(await verifyStack(connection, current, manifest, facts), damage);
  const { verification, known } = rememberGpus(seen, facts);
  const result = { generation: current, verification };
  // A run that only found GPUs busy does not take back a proof.
  const isNews =
    [verification.status, facts.generations[current]?.verification?.status].includes("failed") ||
    essence(known) !== essence(recordedGpus(facts));
  try {
    if (isNews)
      await recordVerification(connection, facts, known, { id: current, status: verification.status });
    return result;
  } catch (error) {
    if (!(error instanceof NodeError || (error instanceof SshError && error.kind === "sudo"))) throw error;
    return { ...result, unrecorded: `\`audit\` and \`plan\` will not know of this result. ${error.message}` };
  }
}

/** As `verifyCurrent`, and what is broken outside the generation. The facts show that each time, so it needs no record. */
export async function verifyNode(connection: Connection): Promise<CurrentVerification> {
  const facts = await probe(connection);
  const result = await verifyCurrent(connection, facts);
  const faults = [
    ...driverFaults(facts, facts.records.includes("driver")),
    ...packageFaults(facts),
    ...linkFaults(facts),
    ...loginProblems(facts),
  ];
  return { ...result, verification: withProblems(result.verification, faults) };
}
