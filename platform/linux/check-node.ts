// What only root can check before a change: the filesystems and the package manager's health.
import { NodeError } from "../../model/node-error";
import { SourceError } from "../../model/refusal";
import { pinnedNames, type Step } from "../../model/step";
import type { Connection } from "../../ssh/connection";
import { withOptions } from "../../ssh/with-options";
import { presentable } from "../../system/sanitise";
import { loadScript } from "../../system/script";
import type { PackageManager } from "../package-manager";
import type { Checked, CheckedSettings } from "../platform";
import { Sources } from "./sources/sources";

const [home, state] = ["/opt/gpunode", "/var/lib/gpunode"];

function installsPackages({ installs = [], addsRepository }: Step): boolean {
  return installs.length > 0 || addsRepository !== undefined;
}

/** A change with no `steps`, such as a rollback, does not need a working package manager. */
export async function checkNode(
  packages: PackageManager,
  connection: Connection,
  steps: Step[],
  { mirror, apps = [], environment }: CheckedSettings,
): Promise<Checked> {
  const installs = steps.some(installsPackages);
  const written = [state, home, "/etc"];
  if (environment !== "keep") written.push("/etc/ld.so.conf.d", "/etc/profile.d");
  const runFrom = [home];
  if (installs) {
    written.push(...packages.folders.written);
    runFrom.push(...packages.folders.runFrom);
  }
  if (steps.some((it) => it.script === "recipes/cuda/scripts/install-toolkit.sh")) runFrom.push("/usr/local");
  if (installs || apps.length > 0) written.push("/var/tmp");
  if (steps.some((it) => it.touchesDriver || it.changesDriver)) written.push("/boot", "/lib/modules");
  // The package manager reads a mirror through a script there.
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

/** Runs under the node's lock before a job, since the node may have changed after the plan. `env` names a proxy or a mirror. */
export async function checkAgain(
  packages: PackageManager,
  connection: Connection,
  steps: Step[],
  env: Record<string, string>,
): Promise<void> {
  if (!steps.some((it) => installsPackages(it) || it.unpacks || it.space)) return;
  try {
    // Staging writes none of the environment's files.
    if (!(await checkNode(packages, connection, steps, { environment: "keep" })).isContested) return;
    const sources = new Sources(packages, withOptions(connection, { sudo: true, env }), undefined);
    const toAdd = steps.find((it) => it.addsRepository)?.addsRepository;
    for (const part of [steps.filter((it) => !it.changesDriver), steps.filter((it) => it.changesDriver)]) {
      const [failed] = packages.failedPinChecks((await sources.dryRun(part, toAdd)).beatenPins);
      if (failed) throw new SourceError(`${failed.reason}\n${failed.fix}`);
    }
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    throw new NodeError(`${error.message}\nThe step "${steps[0]?.title}" was not started.`);
  }
}
