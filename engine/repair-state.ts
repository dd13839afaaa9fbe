import { mkdirSync } from "node:fs";
import path from "node:path";
import { plain } from "../system/plain";
import { repairStateFile } from "./damaged-state";
import { engineError } from "./engine-error";
import { clearLocalState } from "./pulumi-lock";
import { type StateOptions, statePlace } from "./state";

/** Refuses a local state that a live run holds, and repairs what a crash left in it. */
export function repairState(options: StateOptions): void {
  const place = statePlace(options);
  try {
    if (place.folder !== undefined) mkdirSync(place.folder, { recursive: true });
    clearLocalState(place);
    for (const line of repairStateFile(place, path.dirname(options.fleet.file))) console.error(plain(line));
  } catch (error) {
    throw engineError(error, place);
  }
}
