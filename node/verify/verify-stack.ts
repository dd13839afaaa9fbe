import { seriesOf } from "../../catalog/version";
import type { Facts } from "../../model/facts/facts";
import { acceptedGpus, type KnownGpu, knownGpusText } from "../../model/facts/known-gpus";
import { NodeError } from "../../model/node-error";
import type { Verification } from "../../model/verification";
import { generationId, generationsFolder, partVersions, type Stack } from "../../recipes/stack";
import { verifiedHardware } from "../../recipes/verify";
import { overallStatus } from "../../recipes/verify/verdict";
import type { Connection } from "../../ssh/connection";
import { presentable } from "../../system/sanitise";
import { loadScript } from "../../system/script";
import { rememberGpus } from "./remember-gpus";
import { type CheckedApp, verifyApps } from "./verify-apps";
import { verifyGeneration } from "./verify-generation";

/** A stack, or a manifest. */
type Contents = { cuda?: { version: string }; apps?: CheckedApp[] };

/** Runs a generation's checks on each GPU. It needs no root, and leaves nothing behind. */
export async function verifyStack(
  connection: Connection,
  id: string,
  stack: Contents,
  facts: Facts,
): Promise<Verification> {
  const generationPath = `${generationsFolder}/${id}`;
  const base = await verifyGeneration(connection, {
    ...Object.fromEntries(partVersions(stack)),
    generationPath,
    cuda: stack.cuda && seriesOf(stack.cuda.version),
    gpus: facts.gpus,
  });
  // An accepted failure must not stop the apps from being checked on the other GPUs.
  const accepted = acceptedGpus(facts).map((it) => it.busId);
  const status = overallStatus(
    base.gpus.filter((it) => !accepted.includes(it.busId)),
    base.problems,
  );
  return verifyApps(connection, generationPath, stack, facts, { ...base, status });
}

/** Notes the GPUs, and the result of a generation's verification, on the node, where the next probe finds them. */
export async function recordVerification(
  connection: Connection,
  facts: Facts,
  known: KnownGpu[],
  result?: { id: string; status: Verification["status"] },
): Promise<void> {
  const busIds = facts.gpus.map((it) => it.busId).join(",");
  const record = result ? [result.id, `${result.status} ${verifiedHardware(facts)} ${busIds}`] : [];
  const { code, stderr } = await connection.run(loadScript("node/verify/record-result.sh"), {
    args: [knownGpusText(known), ...record],
    sudo: true,
  });
  if (code !== 0)
    throw new NodeError(`The result could not be noted on the node: ${presentable(stderr).trim()}`);
}

export async function verifyAndRecord(
  connection: Connection,
  stack: Stack,
  facts: Facts,
): Promise<Verification> {
  const id = generationId(stack);
  const { verification, known } = rememberGpus(await verifyStack(connection, id, stack, facts), facts);
  await recordVerification(connection, facts, known, { id, status: verification.status });
  return verification;
}

export function failures({ problems, gpus }: Verification): string {
  const failed = gpus
    .filter((it) => it.status === "failed")
    .map((it) => `${it.name} at ${it.busId}: ${it.detail}`);
  return [...problems, ...failed].map((line) => `  ${presentable(line)}`).join("\n");
}
