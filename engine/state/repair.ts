// Repairs the files of a Pulumi state that a crash, a full disk or a merge has damaged. Little is lost, because every
// run reads the nodes again. A damaged file that may hold useful data is moved aside, never deleted.
import { copyFileSync, mkdirSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { shownName } from "../../input/text-file";
import { ControllerError } from "../../system/controller-error";
import { isDamaged } from "../../system/damaged-file";
import { plain } from "../../system/sanitise";
import { engineError } from "../engine-error";
import { checkpointIn, stateFile, type StateLocation, stateLocation, type StateOptions } from "./backend";
import { clearLocalState } from "./pulumi-lock";

const meta = z.object({ version: z.number() });
/** The salt ends in a fixed word, encrypted. Cut short, it makes every passphrase seem wrong. */
const stackSettings = z
  .object({
    encryptionsalt: z
      .string()
      .regex(/^v1:[\w+/=]+:v1:[\w+/=]+:[\w+/=]{32}$/)
      .nullish(),
  })
  .nullable();

function isDamagedYaml(file: string, schema: z.ZodType): boolean {
  return isDamaged(file, (text) => schema.safeParse(parse(text, { logLevel: "error" })).success);
}

/** Moves a damaged file away, and returns a message that says where it is now. */
function setAside(file: string, folder: string): string {
  const kept = path.join(folder, ".pulumi", "damaged", `${Date.now()}-${path.basename(file)}`);
  mkdirSync(path.dirname(kept), { recursive: true });
  copyFileSync(file, kept);
  for (const it of [`${file}.attrs`, file]) rmSync(it, { force: true });
  return `${shownName(file)} was damaged, and is now ${shownName(kept)}.`;
}

function repairCheckpoint(file: string, folder: string): string[] {
  if (!isDamaged(file, () => checkpointIn(file))) return [];
  const moved = setAside(file, folder);
  const hasBackup = checkpointIn(`${file}.bak`) !== undefined;
  if (hasBackup) renameSync(`${file}.bak`, file);
  return [
    `${moved} ${hasBackup ? "Its backup takes its place" : "gpunode starts a new Pulumi state"}.\n` +
      "  Nothing is installed again because of that, but site commands may run once more.",
  ];
}

/** Call it only while no other run holds the state. It returns what to tell the operator. */
export function repairStateFile(location: StateLocation, fleetFolder: string): string[] {
  const { folder } = location;
  const settings = path.join(fleetFolder, `Pulumi.${path.basename(location.stack)}.yaml`);
  const hasDamagedSettings = isDamagedYaml(settings, stackSettings);
  if (folder === undefined) {
    // A shared state may be under a secrets provider that only this file names.
    if (!hasDamagedSettings) return [];
    throw new ControllerError(
      `${shownName(settings)}  It is damaged.\n` +
        "  Restore it from version control. If it held only `encryptionsalt`, it is safe to delete.",
    );
  }
  const said = repairCheckpoint(stateFile(folder, location.stack), folder);
  const metaFile = path.join(folder, ".pulumi", "meta.yaml");
  if (isDamagedYaml(metaFile, meta)) said.push(`${setAside(metaFile, folder)} Pulumi writes a new one.`);
  if (hasDamagedSettings)
    said.push(`${setAside(settings, folder)} If it held settings of yours, restore it from version control.`);
  return said;
}

/** Refuses a local state that a live run holds, and repairs what a crash left in it. */
export function repairState(options: StateOptions): void {
  const location = stateLocation(options);
  try {
    if (location.folder !== undefined) mkdirSync(location.folder, { recursive: true });
    clearLocalState(location);
    for (const line of repairStateFile(location, path.dirname(options.fleet.file)))
      console.error(plain(line));
  } catch (error) {
    throw engineError(error, location);
  }
}
