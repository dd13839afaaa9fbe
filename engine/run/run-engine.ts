// Starts engine-process.ts, and passes its events on.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { EngineEvent } from "@pulumi/pulumi/automation";
import { providerSocket } from "../../provider/forwarding";
import { runFolder } from "../../ssh/openssh/run-folder";
import { ControllerError } from "../../system/controller-error";
import { packageFile } from "../../system/package-file";
import type { EngineJob, EngineMessage } from "./engine-process";

export interface EngineRun {
  job: EngineJob;
  /** What `privateNetwork` gave. */
  launcher: string[];
  /** Where the provider takes calls. */
  socket: string;
  onEvent(event: EngineEvent): void;
  signal: AbortSignal;
}

/** Gives the engine's failure, if it failed. */
export async function runEngine({
  job,
  launcher,
  socket,
  onEvent,
  signal,
}: EngineRun): Promise<ControllerError | undefined> {
  const [program, ...args] = [
    ...launcher,
    process.execPath,
    packageFile("dist/engine/run/engine-process.js"),
  ];
  // Neither the engine nor a plugin has any use for a node's password.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("GPUNODE_"));
  const child = spawn(program as string, args, {
    // The SDK leaves its log's folder behind, and does not find the log under a relative TMPDIR.
    env: { ...Object.fromEntries(inherited), TMPDIR: runFolder(), [providerSocket]: socket },
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  let failure: string | undefined =
    "Pulumi failed: the process that runs its engine ended early. Run the command again.";
  child.on("message", (message: EngineMessage) => {
    if ("event" in message) onEvent(message.event);
    else ({ failure } = message);
  });
  // A process that has ended takes no message, which its exit shows.
  const send = (message: EngineJob | "stop"): boolean => child.send(message, () => undefined);
  const stop = (): boolean => send("stop");
  send(job);
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  await once(child, "close").finally(() => signal.removeEventListener("abort", stop));
  return failure === undefined ? undefined : new ControllerError(failure);
}
