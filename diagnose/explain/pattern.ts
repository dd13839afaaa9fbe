import { driftRules } from "../../audit/rules/drift";
import { healthRules } from "../../audit/rules/health";
import { logRules } from "../../audit/rules/log";
import type { Severity } from "../../model/finding";
import type { Log } from "./log";

export const explainedRules = { ...driftRules, ...healthRules, ...logRules };
export type Code = keyof typeof explainedRules;

/** What a log adds to a rule. */
export interface Reading {
  /** Set where the details show another fault than the pattern's. */
  code?: Code;
  severity?: Severity;
  /** Where one log can have several findings of a code. */
  subject?: string;
  /** It names no subject, so it is dropped if a finding with the same code exists. */
  isVague?: boolean;
  /** What the log says. It goes before the cause. */
  detail?: string;
  cause?: string;
  fix?: string;
  /** Other places in the log that the finding rests on. */
  also?: RegExpExecArray[];
}

/** One fault, and the messages that programs print for it. */
export interface LogPattern {
  code: Code;
  /** Matched against `Log.words`, where all quote marks are `'` and words are one space apart. See `bounded`. */
  regexes: RegExp[];
  /** Gets the named groups of the regex that matched. It returns undefined for a false match. */
  read?: Reading | ((groups: Partial<Record<string, string>>, log: Log, at: number) => Reading | undefined);
  /** The faults of which this may be a mere symptom. It is dropped where the log shows one of them. */
  symptomOf?: Code[];
}

/** Why a driver may not be loaded. */
export const driverCauses: Code[] = [
  "secure-boot-key",
  "nouveau",
  "kernel-headers-missing",
  "module-build-failed",
  "module-compiler-mismatch",
  "module-kernel-mismatch",
  "driver-wrong-for-gpu",
  "driver-reboot-pending",
  "driver-library-mismatch",
  "driver-mixed",
  "gpu-off-bus",
  "gpu-init-failed",
];

/** Why CUDA may not start. */
export const startCauses: Code[] = [
  ...driverCauses,
  "driver-not-loaded",
  "driver-too-old",
  "libcuda-missing",
  "fabric-manager-mismatch",
  "fabric-manager-stopped",
  "gpu-access-denied",
];
