import { defined } from "../system/defined";

/** From lowest to highest. */
export const severities = ["info", "warning", "error"] as const;
export type Severity = (typeof severities)[number];

/** A column of the audit's table: a recipe's name, or a part of the machine such as `kernel`. */
export type Component = string;

/** One kind of thing that can be wrong. `audit`, `explain` and the manual all take their words from it. */
export interface Rule {
  /** Stable: scripts and ignores name it. Lower case with hyphens. */
  code: string;
  severity: Severity;
  component: Component;
  /** A few words, with no full stop. */
  title: string;
  cause: string;
  fix: string;
}

/** A rule that applies to one node. */
export interface Finding extends Rule {
  /** The package, file or GPU that it is about, if a rule can apply several times on a node. */
  subject?: string;
  expected: string;
  /** Null where it is missing. */
  actual: string | null;
  /** What was read from the node, a line each. */
  evidence: string[];
}

/** Something that could not be read, and so is not known to be fine. */
export interface Unknown {
  /** What was not checked, such as `xid`. Lower case with hyphens. */
  check: string;
  component: Component;
  /** Why, and what would let it be read. */
  reason: string;
}

type Seen = Pick<Finding, "expected" | "actual"> &
  Partial<Pick<Finding, "subject" | "evidence" | "severity" | "component" | "fix">>;

export function finding(rule: Rule, seen: Seen): Finding {
  return { ...rule, evidence: [], ...defined(seen) };
}

export function isAtLeast(severity: Severity, minimum: Severity): boolean {
  return severities.indexOf(severity) >= severities.indexOf(minimum);
}

export function rulesOf<Code extends string>(table: Record<Code, Omit<Rule, "code">>): Record<Code, Rule> {
  const entries = Object.entries<Omit<Rule, "code">>(table).map(([code, rule]) => [code, { code, ...rule }]);
  return Object.fromEntries(entries) as Record<Code, Rule>;
}

export function isFinding(it: Finding | Unknown): it is Finding {
  return "code" in it;
}

/** Sorts the worst first. */
export function bySeverity(a: Pick<Finding, "severity">, b: Pick<Finding, "severity">): number {
  return severities.indexOf(b.severity) - severities.indexOf(a.severity);
}
