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
  /** Why a new result could not be recorded on the node. */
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

const summary = (gpus: KnownGpu[]): string =>
  gpus.map(({ busId, failure }) => `${busId} ${failure !== undefined}`).join();

/**
 * Verifies the current generation against its manifest, with no lock or repository. Root is needed only to record a new
 * or cleared failure. A login without root still gets the result.
 */
export async function verifyCurrent(connection: Connection, facts: Facts): Promise<CurrentVerification> {
  const { current } = facts;
  const manifest = parseManifest((await connection.run("cat /opt/gpunode/current/manifest.json")).stdout);
  if (current === undefined || manifest === undefined) {
    const problems = ["The node has no complete current generation. Run `gpunode up`.", ...gpuFaults(facts)];
    return { verification: { status: "failed", deviceQuery: null, gpus: [], problems } };
  }
  const damage = damagedParts(facts, current).map(
    (part) => `Files of the generation's ${part} are missing or changed. \`gpunode up\` puts them back.`,
  );
  const seen = withProblems(await verifyStack(connection, current, manifest, facts), damage);
  const { verification, known } = rememberGpus(seen, facts);
  const result = { generation: current, verification };
  // A run that only found busy GPUs does not replace an earlier pass.
  const hasChanged =
    [verification.status, facts.generations[current]?.verification?.status].includes("failed") ||
    summary(known) !== summary(recordedGpus(facts));
  try {
    if (hasChanged)
      await recordVerification(connection, facts, known, { id: current, status: verification.status });
    return result;
  } catch (error) {
    if (!(error instanceof NodeError || (error instanceof SshError && error.kind === "sudo"))) throw error;
    return { ...result, unrecorded: `\`audit\` and \`plan\` will not know of this result. ${error.message}` };
  }
}

/** `verifyCurrent`, plus faults outside the generation. Every probe finds those again, so they are not recorded. */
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
