// Opens a fleet's Pulumi stack for the Automation API, and repairs what a killed run left in it.
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { LocalWorkspace, type PulumiCommand, type Stack, type UpOptions } from "@pulumi/pulumi/automation";
import { statePassphrase } from "../../components/state-passphrase";
import { runFolder } from "../../ssh/openssh/run-folder";
import { packageFile } from "../../system/package-file";
import {
  type Deployment,
  localDeployment,
  projectName,
  stateLocation,
  type StateOptions,
} from "../state/backend";
import { withOwnCommands } from "../state/command-migration";
import { isDanglingError, withoutDanglingDependencies } from "../state/dangling-dependencies";
import { claimCancel, lockHolders, refuseIfLive } from "../state/pulumi-lock";
import { leanStack } from "./lean-stack";

/** A setting that only this process's engine has, by which the program knows its caller. */
export const runToken = { namespace: "gpunode-run", key: "token", value: randomBytes(16).toString("hex") };

/** The plugins that come with an engine and run whatever code a request holds. */
const dynamicProviders = ["pulumi-nodejs", "pulumi-python"];

/**
 * The project file is our own: the fleet's folder may have none, or another project's. The Pulumi stack's settings
 * stay in the fleet's folder, where plain `pulumi` looks for them.
 */
function writeWorkspace(fleetFolder: string): string {
  const folder = path.join(runFolder(), "workspace");
  for (const it of [folder, fleetFolder]) mkdirSync(it, { recursive: true });
  const providers = [
    { name: "gpunode", path: packageFile("bin") },
    // The engine looks for these here, and finds none.
    ...dynamicProviders.map((name) => ({ name, path: folder })),
  ];
  const project = {
    name: projectName,
    runtime: "nodejs",
    stackConfigDir: path.relative(realpathSync(folder), realpathSync(fleetFolder)),
    config: { [`${runToken.namespace}:${runToken.key}`]: { value: runToken.value } },
    plugins: { providers },
  };
  writeFileSync(path.join(folder, "Pulumi.yaml"), JSON.stringify(project));
  return folder;
}

/** The engine starts any plugin that a request names, so it must find none but gpunode's, and download none. */
function withoutOtherPlugins(): Record<string, string> {
  const { PULUMI_HOME, PULUMI_CREDENTIALS_PATH } = process.env;
  return {
    PULUMI_IGNORE_AMBIENT_PLUGINS: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_HOME: path.join(runFolder(), "pulumi"),
    PULUMI_CREDENTIALS_PATH: PULUMI_CREDENTIALS_PATH || PULUMI_HOME || path.join(os.homedir(), ".pulumi"),
  };
}

export function openWorkspace(options: StateOptions, pulumiCommand: PulumiCommand): Promise<LocalWorkspace> {
  const { PATH = "" } = process.env;
  const envVars = {
    ...withoutOtherPlugins(),
    // The provider starts with `env node`.
    PATH: `${PATH}${path.delimiter}${path.dirname(process.execPath)}`,
    PULUMI_BACKEND_URL: stateLocation(options).url,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // Pulumi insists on a passphrase even for a state with no secret in it.
    ...(statePassphrase() === "none" && { PULUMI_CONFIG_PASSPHRASE: "" }),
  };
  const workDir = writeWorkspace(path.dirname(options.fleet.file));
  return LocalWorkspace.create({ workDir, pulumiCommand, envVars });
}

export async function openStack(options: StateOptions, engine: PulumiCommand): Promise<Stack> {
  return leanStack(stateLocation(options), await openWorkspace(options, engine));
}

/**
 * Exports the state, migrates it and imports it again. That also drops the operations that a kill interrupted, each of
 * which is safe to repeat.
 */
async function rewriteState({ name, workspace }: Stack): Promise<void> {
  const file = path.join(workspace.workDir, "state.json");
  // Not `exportStack`, which would put the secrets on disk in plain text.
  const transfer = (verb: string): Promise<unknown> =>
    promisify(execFile)(
      workspace.pulumiCommand.command,
      ["stack", verb, "--stack", name, "--file", file, "--non-interactive"],
      { cwd: workspace.workDir, env: { ...process.env, ...workspace.envVars } },
    );
  await transfer("export");
  const state = JSON.parse(readFileSync(file, "utf8")) as { deployment: Deployment };
  writeFileSync(
    file,
    JSON.stringify({ ...state, deployment: withoutDanglingDependencies(withOwnCommands(state.deployment)) }),
  );
  await transfer("import");
}

/** `isOutdated` is for a state that must be rewritten first. */
export async function upAfterAnyKill(
  stack: Stack,
  location: StateOptions,
  options: UpOptions,
  isOutdated = false,
): Promise<void> {
  try {
    if (isOutdated || localDeployment(stateLocation(location))?.pending_operations?.length)
      await rewriteState(stack);
    await stack.up(options);
  } catch (error) {
    if (isDanglingError((error as Error).message)) await rewriteState(stack);
    const holders = lockHolders((error as Error).message);
    if (holders.length === 0) throw error;
    refuseIfLive(stateLocation(location), holders);
    claimCancel(stateLocation(location), holders);
    await stack.cancel();
    await rewriteState(stack);
    await stack.up(options);
  }
}
