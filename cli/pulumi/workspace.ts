// Opens a fleet's Pulumi stack for the Automation API, and mends what a killed run left in it.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { LocalWorkspace, type Stack, type UpOptions } from "@pulumi/pulumi/automation";
import { statePassphrase } from "../../components/state-passphrase";
import { fullDiskText, isDiskFull } from "../../disk/full-disk";
import { replaceFile } from "../../disk/replace-file";
import { shownName } from "../../fleet/text-file";
import { cacheFolder } from "../../node/cache-folder";
import { plain } from "../output";
import { mendState } from "./damaged-state";
import { findEngine } from "./engine";
import { EngineError } from "./engine-error";
import { leanStack } from "./lean-stack";
import { claimCancel, clearLocalState, lockHolders, refuseIfLive } from "./pulumi-lock";
import {
  localDeployment,
  projectName,
  stateFile,
  type StateOptions,
  type StatePlace,
  statePlace,
} from "./state";

/**
 * The project file is our own, in the cache: the fleet's folder may have none, or another project's. The
 * Pulumi stack's settings stay in the fleet's folder, where plain `pulumi` looks for them.
 */
function writeWorkspace(fleetFolder: string): string {
  const provider = path.join(path.dirname(require.resolve("gpunode/package.json")), "bin");
  const id = createHash("sha256").update(`${fleetFolder}\0${provider}`).digest("hex").slice(0, 16);
  const folder = path.join(cacheFolder(), "workspaces", id);
  mkdirSync(folder, { recursive: true });
  const project = {
    name: projectName,
    runtime: "nodejs",
    stackConfigDir: path.relative(realpathSync(folder), realpathSync(fleetFolder)),
    plugins: { providers: [{ name: "gpunode", path: provider }] },
  };
  replaceFile(path.join(folder, "Pulumi.yaml"), JSON.stringify(project));
  return folder;
}

export async function openWorkspace(
  options: StateOptions,
  secrets: Record<string, string>,
): Promise<LocalWorkspace> {
  const pulumiCommand = await findEngine();
  const place = statePlace(options);
  const { PATH = "" } = process.env;
  const envVars = {
    ...secrets,
    // The provider starts with `env node`.
    PATH: `${PATH}${path.delimiter}${path.dirname(process.execPath)}`,
    PULUMI_BACKEND_URL: place.url,
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // Pulumi insists on a passphrase even for a state with no secret in it.
    ...(statePassphrase() === "none" && { PULUMI_CONFIG_PASSPHRASE: "" }),
  };
  const workDir = writeWorkspace(path.dirname(options.fleet.file));
  return LocalWorkspace.create({ workDir, pulumiCommand, envVars });
}

export async function openStack(options: StateOptions, secrets: Record<string, string>): Promise<Stack> {
  const place = statePlace(options);
  try {
    const workspace = await openWorkspace(options, secrets);
    if (place.folder !== undefined) mkdirSync(place.folder, { recursive: true });
    clearLocalState(place);
    for (const line of mendState(place, path.dirname(options.fleet.file))) console.error(plain(line));
    return await leanStack(place, workspace);
  } catch (error) {
    throw engineError(error, place);
  }
}

/** The SDK's message is a dump of the whole command, and the engine's own words are at its `error:`. */
export function engineError(error: unknown, place?: StatePlace): EngineError {
  if (error instanceof EngineError) return error;
  if (isDiskFull(error)) return new EngineError(fullDiskText((error as NodeJS.ErrnoException).path));
  const { message } = error as Error;
  const said = /^\s*(?:stderr: )?error: ([^]*?)(?=\n\s*\n|\n err\?:|$(?![^]))/m.exec(message)?.[1];
  const isUnusable = /failed to load checkpoint|snapshot integrity|could not deserialize/.test(message);
  const remedy =
    isUnusable && place?.folder !== undefined
      ? `\n  Its state is ${shownName(stateFile(place.folder, place.stack))}. That file is safe to delete: the next run ` +
        "records the nodes again and installs nothing anew, though site commands run once more."
      : "";
  return new EngineError(`Pulumi failed: ${(said ?? message).trim()}${remedy}`);
}

/** Every operation is safe to repeat, so one that was cut short can be dropped. An import does that. */
async function dropPendingOperations({ name, workspace }: Stack): Promise<void> {
  const file = path.join(workspace.workDir, `state.${process.pid}.json`);
  try {
    // Not `exportStack`, which would put the secrets on disk in plain text.
    for (const verb of ["export", "import"]) {
      const args = ["stack", verb, "--stack", name, "--file", file, "--non-interactive"];
      const env = { ...process.env, ...workspace.envVars };
      await promisify(execFile)(workspace.pulumiCommand.command, args, { cwd: workspace.workDir, env });
    }
  } finally {
    rmSync(file, { force: true });
  }
}

export async function upAfterAnyKill(stack: Stack, place: StateOptions, options: UpOptions): Promise<void> {
  try {
    if (localDeployment(statePlace(place))?.pending_operations?.length) await dropPendingOperations(stack);
    await stack.up(options);
  } catch (error) {
    const holders = lockHolders((error as Error).message);
    if (holders.length === 0) throw error;
    refuseIfLive(statePlace(place), holders);
    claimCancel(statePlace(place), holders);
    await stack.cancel();
    await dropPendingOperations(stack);
    await stack.up(options);
  }
}
