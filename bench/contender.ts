import type { Command, Result } from "../test/lab/processes";

export const titles = {
  floor: "`ssh node true`, in parallel",
  audit: "`gpunode audit`",
  warm: "`gpunode audit`, sockets warm",
  playbook: "Ansible: audit playbook",
  task: "Ansible: one `script` task",
  raw: "Ansible: one `raw` task, sockets warm",
  up: "`gpunode up`, nothing to do",
  enforce: "Ansible: enforcing playbook",
  upgrade: "`gpunode upgrade`, every node",
};
export type ContenderName = keyof typeof titles;

export interface Contender {
  command: Command;
  env?: NodeJS.ProcessEnv;
  /** Neither these nor `check` is timed. */
  before?(): Promise<void>;
  after?(): Promise<void>;
  /** Throws unless the run did all of its work, on every node. It is called only if the exit code is 0. */
  check(result: Result): void | Promise<void>;
  /** Whether a run that was stopped had done well so far. Without it, no run is stopped. */
  wasGoingWell?(result: Result): boolean;
}

export function requireEvery(names: string[], passed: (string | undefined)[], what: string): void {
  const seen = new Set(passed);
  const missing = names.filter((name) => !seen.has(name));
  if (missing.length > 0) throw new Error(`These nodes were not ${what}: ${missing.join(", ")}.`);
}
