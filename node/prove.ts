import { seriesOf } from "../catalog/version";
import type { Facts } from "../facts/facts";
import { acceptedGpus, type KnownGpu, knownGpusText } from "../facts/known-gpus";
import { generationId, generationsFolder, type Stack } from "../recipes/stack";
import { proofSubject } from "../recipes/verification";
import type { Connection } from "../ssh/connection";
import { NodeError } from "./outcome";
import { presentable } from "./presentable";
import { rememberGpus } from "./remember-gpus";
import { loadScript } from "./script";
import { overallStatus, type Verification } from "./verdict";
import { verifyGeneration } from "./verify";
import { type CheckedApp, verifyApps } from "./verify-apps";

type Contents = { cuda: { version: string }; apps?: CheckedApp[] } & Partial<
  Record<"cudnn" | "openblas" | "nccl", { version: string }>
>;

/** Runs a generation's checks on each GPU. It needs no root, and leaves nothing behind. */
export async function verifyStack(
  connection: Connection,
  id: string,
  stack: Contents,
  facts: Facts,
): Promise<Verification> {
  const generationPath = `${generationsFolder}/${id}`;
  const base = await verifyGeneration(connection, {
    generationPath,
    cuda: seriesOf(stack.cuda.version),
    cudnn: stack.cudnn?.version,
    nccl: stack.nccl?.version,
    openblas: stack.openblas?.version,
    gpus: facts.gpus,
  });
  // The apps are checked on the other GPUs, although one that was given up fails.
  const givenUp = acceptedGpus(facts).map((it) => it.busId);
  const status = overallStatus(
    base.gpus.filter((it) => !givenUp.includes(it.busId)),
    base.problems,
  );
  return verifyApps(connection, generationPath, stack.apps ?? [], facts, { ...base, status });
}

/** Notes the GPUs, and the result of a generation's verification, on the node, where the next probe finds them. */
export async function recordProof(
  connection: Connection,
  facts: Facts,
  known: KnownGpu[],
  result?: { id: string; status: Verification["status"] },
): Promise<void> {
  const cards = facts.gpus.map((it) => it.busId).join(",");
  const proof = result ? [result.id, `${result.status} ${proofSubject(facts)} ${cards}`] : [];
  const { code, stderr } = await connection.run(loadScript("node/sh/record-proof.sh"), {
    args: [knownGpusText(known), ...proof],
    sudo: true,
  });
  if (code !== 0)
    throw new NodeError(`The result could not be noted on the node: ${presentable(stderr).trim()}`);
}

/** Verifies, and notes the result on the node. */
export async function prove(connection: Connection, stack: Stack, facts: Facts): Promise<Verification> {
  const id = generationId(stack);
  const { verification, known } = rememberGpus(await verifyStack(connection, id, stack, facts), facts);
  await recordProof(connection, facts, known, { id, status: verification.status });
  return verification;
}

/** What went wrong, a line each. */
export function failures({ problems, gpus }: Verification): string {
  const cards = gpus
    .filter((it) => it.status === "failed")
    .map((it) => `${it.name} at ${it.busId}: ${it.detail}`);
  return [...problems, ...cards].map((line) => `  ${presentable(line)}`).join("\n");
}
