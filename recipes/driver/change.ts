// Whether a stack changes a node's driver, and how far an earlier run got with that.
import { support } from "../../catalog/drivers";
import type { KernelModules } from "../../catalog/requirements";
import { toolkitOf } from "../../catalog/toolkits";
import { isDotted } from "../../catalog/version";
import type { Facts } from "../../model/facts/facts";
import { installedDriver } from "../../model/facts/gpus";
import type { Pin } from "../pins";
import type { Stack } from "../stack";

/** The record of a driver change that has begun and not ended. While it is there, the node is not resumed. */
export const unfinishedDriverChange = "driver-change";

export interface DriverIdentity {
  version: string;
  /** Absent where the node does not say. */
  modules?: KernelModules;
}

export interface DriverChange {
  from: DriverIdentity;
  to: Pin<"driver">;
}

export function isSameDriver(a: DriverIdentity, b: DriverIdentity): boolean {
  return a.version === b.version && (a.modules ?? b.modules) === (b.modules ?? a.modules);
}

export function describeDriver({ version, modules }: DriverIdentity): string {
  return modules ? `${version} (${modules} modules)` : version;
}

/** A change that has begun, and is neither verified nor undone. driver-state.sh has its records. */
export function unfinishedChange(facts: Facts): Record<"from" | "to", DriverIdentity> | undefined {
  if (!facts.records.includes(unfinishedDriverChange)) return undefined;
  const [from = "", fromKind, to = "", toKind] = (facts.notes["driver-change"] ?? "").trim().split(" ");
  const identity = (version: string, kind?: string): DriverIdentity => ({
    version,
    modules: kind === "open" ? kind : "proprietary",
  });
  return [from, to].every(isDotted)
    ? { from: identity(from, fromKind), to: identity(to, toKind) }
    : undefined;
}

/** The node's driver. Until a change has ended that is the old one, whatever the disk and the kernel hold. */
export function settledDriver(facts: Facts): DriverIdentity | undefined {
  const version = installedDriver(facts);
  return unfinishedChange(facts)?.from ?? (version ? { version, modules: facts.driver.modules } : undefined);
}

export function driverChange({ driver: to }: Stack, facts: Facts): DriverChange | undefined {
  const from = to && settledDriver(facts);
  return from && !isSameDriver(from, to) ? { from, to } : undefined;
}

/** False for a generation that can be verified only once the driver has been changed. */
export function isVerifiableNow(stack: Stack, facts: Facts): boolean {
  const change = driverChange(stack, facts);
  if (!change) return true;
  const { loaded, smi, cuda: reportedCuda } = facts.driver;
  if (unfinishedChange(facts) || loaded === undefined || smi === "failed") return false;
  const driver = { version: loaded, modules: change.to.modules, installed: true, reportedCuda };
  return !stack.cuda || support(driver, toolkitOf(stack.cuda.version)) !== "none";
}
