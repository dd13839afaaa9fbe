import type { z } from "zod";
import { damagedParts } from "../facts/generations";
import { loginProblems } from "../recipes/login-blocks";
import { manifestToVerify } from "../recipes/manifest";
import type { Connection } from "../ssh/connection";
import { probe } from "./probe";
import { verifyStack } from "./prove";
import type { Verification } from "./verdict";

function parseManifest(text: string): z.infer<typeof manifestToVerify> | undefined {
  try {
    return manifestToVerify.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** Proves what the node runs now, by its own manifest: it needs no lock, no root and no repository. */
export async function verifyCurrent(
  connection: Connection,
): Promise<{ generation?: string; verification: Verification }> {
  const facts = await probe(connection);
  const { current } = facts;
  const manifest = parseManifest((await connection.run("cat /opt/gpunode/current/manifest.json")).stdout);
  if (current === undefined || manifest === undefined) {
    const problems = ["The node has no whole generation that is current. Run `gpunode up`."];
    return { verification: { status: "failed", deviceQuery: null, gpus: [], problems } };
  }
  const verification = await verifyStack(connection, current, manifest, facts);
  const problems = damagedParts(facts, current).map(
    (part) => `Files of the generation's ${part} are missing or changed. \`gpunode up\` puts them back.`,
  );
  problems.push(...loginProblems(facts));
  const damage = problems.length > 0 && {
    status: "failed" as const,
    problems: [...verification.problems, ...problems],
  };
  if (damage || verification.status === "failed") {
    // So that the next `up` does not rely on the old proof. A login that may not do this still gets its answer.
    await connection.run('rm -f "$1" || sudo -n rm -f "$1"', {
      args: [`/var/lib/gpunode/proofs/${current}`],
    });
  }
  return { generation: current, verification: { ...verification, ...damage } };
}
