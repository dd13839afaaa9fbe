// How a command's error is printed, and which exit code it gets.
import { CommanderError } from "commander";
import { counted } from "../../audit/report/text";
import { Refusal } from "../../catalog/requirements";
import { FleetError } from "../../input/problems";
import { NodeError } from "../../model/node-error";
import { PlanRefused } from "../../plan/plan";
import { SshError } from "../../ssh/connection";
import { ControllerError } from "../../system/controller-error";
import { fullDiskText, isDiskFull } from "../../system/full-disk";
import { Interrupted } from "../../system/interrupt";
import { createOutput, hasDocument, type Output } from "./output";

// It loads a package from outside the bundle, and few runs need it.
const explain = (): typeof import("../../diagnose/explain/explain") =>
  require("../../diagnose/explain/explain");

/** 2 for bad input or a request that cannot be met, 1 for work that failed, undefined for a bug in gpunode. */
export function exitCodeOf(error: unknown): number | undefined {
  if (error instanceof Interrupted) return error.exitCode;
  if (error instanceof SshError) return error.kind === "config" ? 2 : 1;
  if ([FleetError, Refusal, PlanRefused, CommanderError].some((kind) => error instanceof kind)) return 2;
  return [NodeError, ControllerError].some((kind) => error instanceof kind) ? 1 : undefined;
}

/** A refusal has its own cause and fix, unless it only passes on what apt said. */
function adviseOnApt(message: string, output: Output): object[] | undefined {
  if (!/\b[EW]: /.test(message)) return undefined;
  const { adviceText, causesOfFailure } = explain();
  const findings = causesOfFailure(message);
  if (findings.length > 0) output.note(adviceText(findings));
  return findings;
}

export function wantsJson(argv: string[]): boolean {
  return argv.some(
    (it, i) => it === "--json" || it === "--format=json" || (it === "--format" && argv[i + 1] === "json"),
  );
}

export function report(error: unknown, json: boolean): number {
  const output = createOutput({ json });
  const code = exitCodeOf(error);
  let message = error instanceof Error ? error.message : String(error);
  if (isDiskFull(error)) message = fullDiskText((error as NodeJS.ErrnoException).path);
  else if (code === undefined)
    message = `Unexpected error: ${message}\n  GPUNODE_DEBUG=1 shows where it happened.`;
  if (error instanceof CommanderError) {
    // Commander has printed it.
    if (error.code === "commander.help") message = "No command was given.";
  } else {
    output.note(process.env.GPUNODE_DEBUG && error instanceof Error ? (error.stack ?? message) : message);
  }
  const findings = error instanceof PlanRefused ? adviseOnApt(message, output) : undefined;
  if (error instanceof PlanRefused && error.refusedNodes)
    output.note(
      `${counted(error.refusedNodes, "node")} ${error.refusedNodes === 1 ? "was" : "were"} refused.`,
    );
  if (!hasDocument()) output.document({ error: { message, findings } });
  return code ?? 1;
}
