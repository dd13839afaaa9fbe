// What only root can check before a change: the filesystems, dpkg's state and apt's health.
import { NodeError } from "../../model/node-error";
import { SourceError } from "../../model/refusal";
import { pinnedNames, type Step } from "../../model/step";
import type { Connection } from "../../ssh/connection";
import { withOptions } from "../../ssh/with-options";
import { presentable } from "../../system/sanitise";
import { loadScript } from "../../system/script";
import { failedPinChecks } from "../apt/packages";
import { Sources } from "./sources/sources";

const [home, state] = ["/opt/gpunode", "/var/lib/gpunode"];

function usesApt({ installs = [], addsRepository: enrols }: Step): boolean {
  return installs.length > 0 || enrols !== undefined;
}

export interface Checked {
  /** A transaction of gpunode's own is unfinished. */
  isCutOff: boolean;
  /** The owner has holds, or pins that may beat gpunode's. */
  isContested: boolean;
}

/** Throws a `SourceError` with the cause and the fix. A change with no `steps`, such as a rollback, needs no apt. */
export async function checkNode(
  connection: Connection,
  steps: Step[],
  { mirror, apps = [], environment }: { mirror?: object; apps?: object[]; environment?: string } = {},
): Promise<Checked> {
  const installs = steps.some(usesApt);
  const written = [state, home, "/etc"];
  if (environment !== "keep") written.push("/etc/ld.so.conf.d", "/etc/profile.d");
  const runFrom = [home];
  if (installs) {
    // dpkg runs the packages' scripts from its own folder.
    written.push("/etc/apt", "/usr", "/usr/local", "/var/lib/dpkg", "/var/lib/apt", "/var/cache/apt", "/tmp");
    runFrom.push("/var/lib/dpkg");
  }
  if (steps.some((it) => it.script === "recipes/cuda/scripts/install-toolkit.sh")) runFrom.push("/usr/local");
  if (installs || apps.length > 0) written.push("/var/tmp");
  if (steps.some((it) => it.touchesDriver || it.changesDriver)) written.push("/boot", "/lib/modules");
  // apt's method for a mirror is a script there.
  if (mirror) runFrom.push(state);
  const { code, stdout, stderr } = await connection.run(loadScript("platform/linux/check-node.sh"), {
    args: [
      written.join(" "),
      runFrom.join(" "),
      installs ? "packages" : "",
      steps.flatMap(pinnedNames).join(" "),
    ],
    sudo: true,
  });
  if (code !== 0) throw new SourceError(presentable(stderr).trim());
  return { isCutOff: stdout.includes("cut-off"), isContested: stdout.includes("contested") };
}

/** Under the node's lock, before a job that stages: the node may have changed since the plan. `env` leads apt to its sources. */
export async function checkAgain(
  connection: Connection,
  steps: Step[],
  env: Record<string, string>,
): Promise<void> {
  if (!steps.some((it) => usesApt(it) || it.unpacks || it.space)) return;
  try {
    // Staging writes none of the environment's files.
    if (!(await checkNode(connection, steps, { environment: "keep" })).isContested) return;
    const sources = new Sources(withOptions(connection, { sudo: true, env }), undefined);
    const toEnrol = steps.find((it) => it.addsRepository)?.addsRepository;
    for (const part of [steps.filter((it) => !it.changesDriver), steps.filter((it) => it.changesDriver)]) {
      const [obstacle] = failedPinChecks((await sources.dryRun(part, toEnrol)).beatenPins);
      if (obstacle) throw new SourceError(`${obstacle.reason}\n${obstacle.fix}`);
    }
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    throw new NodeError(`${error.message}\nThe step "${steps[0]?.title}" was not started.`);
  }
}
