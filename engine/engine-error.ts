import { shownName } from "../input/text-file";
import type { Verification } from "../model/verification";
import { ControllerError } from "../system/controller-error";
import { fullDiskText, isDiskFull } from "../system/full-disk";
import { stateFile, type StateLocation } from "./state/backend";

/** Something on this machine ended a run that may have changed nodes. */
export class RunCutOff extends ControllerError {
  constructor(
    override readonly cause: Error,
    readonly results: NodeResult[],
  ) {
    super(cause.message);
  }
}

/** The SDK's message is a dump of the whole command, and the engine's own words are at its `error:`. */
export function engineError(error: unknown, location?: StateLocation): ControllerError {
  if (error instanceof ControllerError) return error;
  if (isDiskFull(error)) return new ControllerError(fullDiskText((error as NodeJS.ErrnoException).path));
  const { message } = error as Error;
  const said = /^\s*(?:stderr: )?error: ([^]*?)(?=\n\s*\n|\n err\?:|$(?![^]))/m.exec(message)?.[1];
  const isUnusable = /failed to load checkpoint|snapshot integrity|could not deserialize/.test(message);
  const remedy =
    isUnusable && location?.folder !== undefined
      ? `\n  Its state is ${shownName(stateFile(location.folder, location.stack))}. That file is safe to delete: the next run ` +
        "records the nodes again and installs nothing again, though site commands run once more."
      : "";
  return new ControllerError(`Pulumi failed: ${(said ?? message).trim()}${remedy}`);
}

export interface NodeResult {
  name: string;
  status: "done" | "pending" | "deferred" | "failed" | "interrupted";
  isUnreachable?: boolean;
  changed: boolean;
  /** Only one that this run made. */
  verification?: Verification;
  message?: string;
}
