import type { Facts } from "../../model/facts/facts";
import { ownGpus } from "../../model/facts/gpus";
import type { GpuVerdict, Verification } from "../../model/verification";
import type { CheckRun, CheckVerdict } from "../../recipes/apps/app";
import { appEnvironment } from "../../recipes/apps/install";
import { kinds, titleOf } from "../../recipes/apps/kinds";
import type { App } from "../../recipes/apps/settings";
import { overallStatus } from "../../recipes/verify/verdict";
import type { Connection } from "../../ssh/connection";
import { presentable } from "../../system/sanitise";
import { loadScript, readAsset } from "../../system/script";

export type CheckedApp = Pick<App, "name" | "kind" | "options" | "check">;

const ownCheckSeconds = 600;

/** gpunode cannot tell what an owner's check looked at, so the verdict says whose it was. */
function judgeOwnCheck({ code, output }: CheckRun): CheckVerdict {
  if (code === 0) return { status: "passed", detail: "its `check:` passed." };
  const last = output.trim().split("\n").slice(-3).join(" / ").slice(-300);
  const timedOut = 124;
  return {
    status: "failed",
    detail: `its \`check:\` ${code === timedOut ? "timed out" : `exited with ${code}`}. ${last}`,
  };
}

async function checkApp(
  connection: Connection,
  generation: string,
  app: CheckedApp,
  gpu: GpuVerdict,
  index: number,
): Promise<CheckVerdict> {
  const builtIn = app.check === undefined ? kinds[app.kind].check : undefined;
  const script = builtIn ? readAsset(builtIn.script) : app.check && `set -e\n${app.check}`;
  if (!script) return { status: "not-tested", detail: "it has no check." };
  const seconds = builtIn?.seconds ?? ownCheckSeconds;
  const { code, stdout, stderr } = await connection.run(loadScript("recipes/apps/check-app.sh"), {
    args: [generation, `${generation}/apps/${app.name}`, String(index), String(seconds), script],
    env: appEnvironment(app, generation),
    timeoutMs: (seconds + 30) * 1000,
  });
  return (builtIn?.judge ?? judgeOwnCheck)({ code, output: presentable(stdout + stderr), gpu });
}

/** Adds each app's check, on each GPU that has passed so far. A GPU passes only if every app does. */
export async function verifyApps(
  connection: Connection,
  generation: string,
  apps: CheckedApp[],
  facts: Facts,
  base: Verification,
): Promise<Verification> {
  if (apps.length === 0 || base.status === "failed") return base;
  // CUDA numbers the cards that it can see in this order.
  const order = ownGpus(facts)
    .map(({ busId }) => busId)
    .sort();
  const gpus: GpuVerdict[] = [];
  for (const gpu of base.gpus) {
    let { status, detail } = gpu;
    for (const app of gpu.status === "passed" ? apps : []) {
      const verdict = await checkApp(connection, generation, app, gpu, order.indexOf(gpu.busId));
      if (status !== "failed" && verdict.status !== "passed") status = verdict.status;
      detail += ` ${titleOf(app)}: ${verdict.detail}`;
    }
    gpus.push({ ...gpu, status, detail });
  }
  return { ...base, gpus, status: overallStatus(gpus, base.problems) };
}
