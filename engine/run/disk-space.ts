// Detects a full disk on the controller by writing a test file, since a quota does not show in the free space.
import { randomBytes } from "node:crypto";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Fleet } from "../../fleet/fleet";
import { cacheFolder } from "../../system/cache-folder";
import { ControllerError } from "../../system/controller-error";
import { fullDiskText, isDiskFull } from "../../system/full-disk";
import { stateLocation, type StateOptions } from "../state/backend";

type Options = StateOptions & { fleet: Pick<Fleet, "nodes"> };

function nearestExisting(folder: string): string {
  return existsSync(folder) ? folder : nearestExisting(path.dirname(folder));
}

function canWrite(folder: string, content: Buffer): boolean {
  const file = path.join(folder, `.gpunode-room.${process.pid}`);
  try {
    writeFileSync(file, content, { flag: "wx", mode: 0o600 });
    return true;
  } catch (error) {
    return !isDiskFull(error);
  } finally {
    if (existsSync(file)) rmSync(file);
  }
}

/** The first folder that a run writes in and that has no room for the state, its copies and the engine's log. */
export function folderWithoutSpace(options: Options): string | undefined {
  const folders = [
    stateLocation(options).folder ?? [],
    path.dirname(options.fleet.file),
    cacheFolder(),
    process.env.PULUMI_HOME || path.join(os.homedir(), ".pulumi"),
    os.tmpdir(),
  ];
  // Random, so that a filesystem which compresses needs the room too.
  const content = randomBytes((1024 + 32 * options.fleet.nodes.length) * 1024);
  const existing = new Set(folders.flat().map((it) => nearestExisting(path.resolve(it))));
  return [...existing].find((it) => !canWrite(it, content));
}

export function refuseFullDisk(options: Options): void {
  const folder = folderWithoutSpace(options);
  if (folder !== undefined) throw new ControllerError(`${fullDiskText(folder)}\n  Nothing was changed.`);
}
