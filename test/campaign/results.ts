// What is kept of each run: a line of JSON, written as soon as the run is judged.
import fs from "node:fs";
import { stepOf, turnOf } from "./deal";
import type { Verdict } from "./wave";

export interface Result extends Omit<Verdict, "run" | "struckAt"> {
  number: number;
  scenario: string;
  fault: string;
  place: string;
  /** The step in which the fault struck, alone and with its phase. */
  struck?: { step: string; inPhase?: string };
  /** How many steps the scenario has. */
  steps: number;
  commit?: string;
}

export function resultOf({ run, struckAt, ...judged }: Verdict): Result {
  const { number, clean, fault } = run;
  const moment = struckAt ?? run.moment;
  const same = clean.moments.find((it) => turnOf(it) === turnOf(moment));
  return {
    number,
    scenario: clean.scenario.name,
    fault: fault.name,
    place: `"${turnOf(moment)}", before ${moment.action}`,
    struck: struckAt && { step: struckAt.step, inPhase: same && stepOf(same) },
    steps: new Set(clean.moments.map(stepOf)).size,
    ...judged,
  };
}

export function saveResult(file: string, result: Result): void {
  // The line's end comes first, since the machine may have stopped within the last line.
  fs.appendFileSync(file, `\n${JSON.stringify(result)}`, { flush: true });
}

/** The last result of each run. */
export function savedResults(file: string): Result[] {
  const results = new Map<number, Result>();
  for (const line of fs.existsSync(file) ? fs.readFileSync(file, "utf8").split("\n") : []) {
    try {
      const result = JSON.parse(line) as Result;
      results.set(result.number, result);
    } catch {
      // A run whose line was torn is played again.
    }
  }
  return [...results.values()];
}
