// Reads a Pulumi state before a run, from a local file or from a server that a team shares.
import { existsSync } from "node:fs";
import { explain, FleetError } from "../../input/problems";
import { ControllerError } from "../../system/controller-error";
import { engineError } from "../engine-error";
import { checkpointIn, type Deployment, stateFile, stateLocation, type StateOptions } from "./backend";
import { repairState } from "./repair";

/** Engines up to this version have no PostgreSQL backend, and treat its URL as one of Pulumi Cloud. */
const beforePostgres = "3.170.0";

/** A password may hold `/` and `@`, and a user's name `@`. */
function passwordIn(url: string): string | undefined {
  return (/[?&]password=([^&]+)/.exec(url) ?? /^\w+:\/\/[^:/]*:(?!\d+\/[^?@]*\?)(.+)@/.exec(url))?.[1];
}

function refusePassword(url: string, { backend }: StateOptions): void {
  if (passwordIn(url) === undefined || (!backend && process.env.PULUMI_BACKEND_URL)) return;
  throw new FleetError(
    explain(
      `${backend ? "--backend" : "Pulumi.yaml"}: The backend's URL holds a password.`,
      "Leave it out and set PGPASSWORD, or put the whole URL in PULUMI_BACKEND_URL.\n  Nothing was changed.",
    ),
  );
}

/** What the state records. If it is damaged, its backup is read, as a run would restore that. It writes nothing. */
export function readState(options: StateOptions): Promise<Deployment | undefined> {
  return deploymentOf(options, false);
}

/**
 * Like `readState`, but it creates a missing shared state, so that a run without write access stops before it changes a
 * file.
 */
export function openState(options: StateOptions): Promise<Deployment | undefined> {
  return deploymentOf(options, true).catch((error: Error) => {
    if (error instanceof ControllerError && !error.message.endsWith("was changed."))
      error.message += "\n  Nothing was changed.";
    throw error;
  });
}

async function deploymentOf(options: StateOptions, mayCreate: boolean): Promise<Deployment | undefined> {
  const { url, folder, stack } = stateLocation(options);
  if (folder !== undefined) {
    const file = stateFile(folder, stack);
    return existsSync(file) ? (checkpointIn(file) ?? checkpointIn(`${file}.bak`))?.latest : undefined;
  }
  refusePassword(url, options);
  const cannotOpen = (cause: string, fix: string): ControllerError =>
    new ControllerError(
      `The Pulumi state at ${url.replace(/\/\/.*@/, "//").replace(/\?.*/, "")} cannot be opened. ${cause}\n` +
        `  ${fix}`,
    );
  const { findEngine } = await import("../install/find-engine.js");
  const engine = await findEngine();
  const { version } = engine;
  if (url.startsWith("postgres") && version && version.compare(beforePostgres) <= 0)
    throw cannotOpen(`Pulumi ${version} has no PostgreSQL backend.`, "Put a current `pulumi` on PATH.");
  const { openStack, openWorkspace } = await import("../run/workspace.js");
  try {
    if (mayCreate) repairState(options);
    const workspace = mayCreate
      ? (await openStack(options, engine)).workspace
      : await openWorkspace(options, engine);
    // Reading it decrypts it, in memory, which tries the passphrase.
    return (await workspace.exportStack(stack)).deployment as Deployment;
  } catch (error) {
    if ((error as Error).name === "StackNotFoundError") return undefined;
    const [said, password] = [engineError(error).message, passwordIn(url)];
    const message = password === undefined ? said : said.replaceAll(password, "***");
    throw cannotOpen(
      message,
      /passphrase/.test(message)
        ? "Set PULUMI_CONFIG_PASSPHRASE to the one that your team uses."
        : "Check the backend's address, and its credentials in the environment.",
    );
  }
}
