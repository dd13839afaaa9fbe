// Gives each run its fault and its moment, from the seed and the clean runs alone.
import { createHash } from "node:crypto";
import type { CleanRun, PhasedMoment } from "./clean-run";
import { type Fault, faults } from "./faults";
import type { Moment } from "./tripwire";

export interface Run {
  number: number;
  clean: CleanRun;
  fault: Fault;
  moment: PhasedMoment;
}

export const turnOf = ({ step, turn }: Moment): string => `${step} #${turn}`;

export const isInSwitch = ({ step }: Moment): boolean => step.startsWith("switch to ");

/** The same label always picks the same. */
function pick<T>(items: T[], ...label: unknown[]): T {
  const item = items[createHash("sha256").update(label.join(" ")).digest().readUInt32BE() % items.length];
  if (item === undefined) throw new Error(`The clean run has no moment for ${label.join(" ")}.`);
  return item;
}

/** What the campaign sets out to cover. The proof before a switch and the one after it are two. */
export const stepOf = ({ step, phase }: PhasedMoment): string => `${step} in phase ${phase}`;

/** A job's moments are where changes are made, and those of the last phase change what users run. */
function risky(moments: PhasedMoment[], lastPhase: number | undefined): PhasedMoment[] {
  return moments.filter((it) => it.inJob).flatMap((it) => Array(it.phase === lastPhase ? 5 : 1).fill(it));
}

/**
 * Faults take turns. Three runs in four, or as many as it takes, go to a step that has had none, and the rest to a risky
 * moment. Every other restart falls within the switch. With `phase`, only that phase is dealt, so that few runs fill a wave.
 */
export function deal(clean: CleanRun, numbers: number[], seed: number, phase?: number): Run[] {
  const covered = new Set<string>();
  return numbers.map((number, at) => {
    const fault = faults[(at + seed) % faults.length] as Fault;
    const last = clean.moments.findLastIndex(({ action }) => fault.needs?.test(action) ?? true);
    const open = clean.moments.filter((it, i) => i <= last && (phase ?? it.phase) === it.phase);
    const inSwitch = open.filter(isInSwitch);
    if (fault.boots && inSwitch.length > 0 && Math.floor(at / faults.length) % 2 === 0) {
      const moment = pick(inSwitch, seed, number, "moment");
      covered.add(stepOf(moment));
      return { number, clean, fault, moment };
    }
    const fresh = [...new Set(open.map(stepOf))].filter((it) => !covered.has(it));
    const step =
      fresh.length > 0 && (at % 4 < 3 || fresh.length >= numbers.length - at)
        ? pick(fresh, seed, number, "step")
        : stepOf(pick(risky(open, clean.moments.at(-1)?.phase), seed, number, "step"));
    covered.add(step);
    const moments = open.filter((it) => stepOf(it) === step);
    return { number, clean, fault, moment: pick(moments, seed, number, "moment") };
  });
}

/** Whether the run's moment has come. Should its step end sooner than in the clean run, the next step will do. */
export function isDue({ clean, moment }: Run, now: Moment): boolean {
  if (turnOf(now) === turnOf(moment)) return now.index >= moment.index;
  // A job is followed while it runs, so that script has no fixed place among its steps.
  if (now.index > 0 || now.step.includes("follow-job")) return false;
  const turns = clean.moments.map(turnOf);
  return turns.indexOf(turnOf(now)) > turns.lastIndexOf(turnOf(moment));
}
