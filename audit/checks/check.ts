import type { Finding, Unknown } from "../../model/finding";
import type { Settings } from "../../recipes/settings";
import type { Stack } from "../../recipes/stack";
import type { AuditFacts } from "../probe/parse";

/** One node, as a check sees it. */
export interface Subject extends AuditFacts {
  name: string;
  /** Absent for a host that is in no fleet file. */
  settings?: Settings;
  /** What the lock says that it should run. Absent where there is no lock, or the lock cannot say. */
  stack?: Stack;
}

/** A pure function. It reports what it could not read as unknown. */
export type Check = (subject: Subject) => (Finding | Unknown)[];
