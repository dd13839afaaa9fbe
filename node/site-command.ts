import type { SiteCommand } from "../fleet/fleet";
import type { Target } from "../ssh/connection";
import type { Pool } from "../ssh/pool";
import { NodeError } from "./outcome";
import { presentable } from "./presentable";
import { loadScript } from "./script";

/** Runs one of a node's `commands:` as the login user, for as long as it takes. Gives what it printed. */
export async function runSiteCommand(
  pool: Pick<Pool, "get">,
  target: Target,
  { name, run }: SiteCommand,
): Promise<string> {
  const { code, stdout } = await pool.get(target).run(loadScript("node/sh/site-command.sh"), {
    args: target.host === "local" ? ["/bin/sh"] : [],
    env: { GPUNODE_COMMAND: run },
    timeoutMs: 0,
  });
  const printed = presentable(stdout);
  if (code === 0) return printed;
  const lastLines = printed.split("\n").filter(Boolean).slice(-10);
  throw new NodeError(
    [
      `The site command ${name} failed with exit code ${code}.`,
      ...lastLines.map((it) => `  | ${it}`),
      "Correct it under `commands:`, or correct the node, and run again.",
    ].join("\n"),
  );
}
