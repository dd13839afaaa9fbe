// Where a fleet's Pulumi state is, and what a local one says. Nothing here loads Pulumi.
import { readFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "yaml";
import * as z from "zod";
import type { Fleet } from "../../fleet/fleet";
import { FleetError } from "../../input/problems";
import { shownName } from "../../input/text-file";
import { type CommandOutputs, nameInUrn, type Outputs } from "../../provider/properties";
import { sha256Of } from "../../system/digest";

/** These two must be as Pulumi.yaml and index.ts have them, or the URNs would differ. */
export const projectName = "gpunode";
export const componentName = "fleet";

export interface StateOptions {
  fleet: Pick<Fleet, "file">;
  /** A Pulumi backend's URL. Default: PULUMI_BACKEND_URL, then the folder's Pulumi.yaml, then the folder. */
  backend?: string;
  /** The Pulumi stack. Default: the fleet file's name, so `fleet` for fleet.yaml. */
  stack?: string;
}

export interface StateLocation {
  url: string;
  stack: string;
  /** The folder that holds `.pulumi`, for a file backend. */
  folder?: string;
}

export interface Resource {
  urn: string;
  type: string;
  custom?: boolean;
  id?: string;
  parent?: string;
  provider?: string;
  dependencies?: string[];
  propertyDependencies?: Record<string, string[] | null>;
  inputs?: { triggers?: unknown };
  outputs?: Partial<Outputs & CommandOutputs>;
  /** Why its last operation failed half-way. */
  initErrors?: string[];
  /** It has been replaced, and waits to be deleted. */
  delete?: boolean;
}

export interface Deployment {
  manifest?: { time: string };
  resources?: Resource[];
  pending_operations?: unknown[];
}

export function stackNameOf(fleetFile: string): string {
  const name = path.basename(fleetFile);
  const plain = /^([\w-]{1,80})\.yaml$/.exec(name)?.[1];
  const hash = sha256Of(name).slice(0, 8);
  return plain ?? `${name.replace(/[^\w-]/g, "-").slice(0, 80)}.${hash}`;
}

function projectBackend(folder: string): string | undefined {
  const file = path.join(folder, "Pulumi.yaml");
  let text = "";
  try {
    text = readFileSync(file, "utf8");
    const project = parse(text);
    const url: unknown = project?.name === projectName && project.backend?.url;
    return typeof url === "string" ? url : undefined;
  } catch {
    // Falling back to the default would silently use a private state in place of the team's shared one and its lock.
    if (!new RegExp(`^name: ${projectName}\\s*$`, "m").test(text)) return undefined;
    throw new FleetError(
      `${shownName(file)}  It is not valid YAML, so the Pulumi backend is not known.\n` +
        "  Restore it from version control, or name the backend with --backend.\n  Nothing was changed.",
    );
  }
}

export function stateLocation({
  fleet,
  backend,
  stack = stackNameOf(fleet.file),
}: StateOptions): StateLocation {
  const home = path.dirname(fleet.file);
  const given = backend || process.env.PULUMI_BACKEND_URL;
  const url = given || projectBackend(home) || "file://.";
  const [, location, query = ""] = /^file:\/\/([^?]*)(\?.*)?$/.exec(url) ?? [];
  if (location === undefined) return { url, stack };
  // The engine runs in another folder, so it needs the whole path.
  const typed = location.replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent).replace(/^~(?=\/|$)/, os.homedir);
  const folder = path.resolve(given ? "." : home, typed);
  return { url: pathToFileURL(folder).href + query, stack, folder };
}

export function stateFile(folder: string, stack: string): string {
  return path.join(folder, ".pulumi", "stacks", projectName, `${path.basename(stack)}.json`);
}

const resources = z.array(z.object({ urn: z.string(), type: z.string() })).nullish();
const stateSchema = z.object({ checkpoint: z.object({ latest: z.object({ resources }).nullish() }) });

/** Undefined for a file that cannot be read, or is no Pulumi state. */
export function checkpointIn(file: string): { latest?: Deployment } | undefined {
  try {
    const state = JSON.parse(readFileSync(file, "utf8")) as { checkpoint: { latest?: Deployment } };
    return stateSchema.safeParse(state).success ? state.checkpoint : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined unless the state is a local file that can be read. */
export function localDeployment({ folder, stack }: StateLocation): Deployment | undefined {
  return folder === undefined ? undefined : checkpointIn(stateFile(folder, stack))?.latest;
}

/** By type and name. */
export function resourcesOf(deployment: Deployment | undefined): Map<string, Resource> {
  const live = (deployment?.resources ?? []).filter((it) => !it.delete);
  return new Map(live.map((it) => [`${it.type} ${nameInUrn(it.urn)}`, it]));
}
