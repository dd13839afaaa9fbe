// Runs the contenders on one fleet.
import { setTimeout as sleep } from "node:timers/promises";
import { type Command, outputOf } from "../test/lab/processes";
import { ansibleContenders } from "./ansible";
import type { Contender, ContenderName } from "./contender";
import type { BenchFleet } from "./fleet";
import { gpunodeContenders, requireDriftNoticed } from "./gpunode";
import { type Cost, measure } from "./measure";
import { floor } from "./openssh";

export interface Run extends Cost {
  contender: ContenderName;
  nodes: number;
  /** It was stopped before its end, so a whole run takes longer. */
  stopped?: true;
}

export interface Listener {
  ran(run: Run): void;
  /** The contender has no figure at this size. */
  failed(contender: ContenderName, message: string): void;
}

const rounds = 15;

function runsFor(firstSeconds: number): number {
  return firstSeconds < 5 ? rounds : firstSeconds < 45 ? 5 : 1;
}

/** The exit code of `timeout`. */
const timedOut = 124;
/** For what a stopped run left at work on the nodes. */
const settleMs = 15_000;

async function timed(
  contender: Contender,
  { lab }: BenchFleet,
  patience: number,
): Promise<Cost & Pick<Run, "stopped">> {
  const command: Command = contender.wasGoingWell
    ? ["timeout", String(patience), ...contender.command]
    : contender.command;
  try {
    await contender.before?.();
    const result = await measure(command, { cwd: lab.dir, env: { ...lab.env, ...contender.env } });
    if (result.code === timedOut && contender.wasGoingWell?.(result)) {
      await sleep(settleMs);
      return { ...result.cost, stopped: true };
    }
    outputOf("The run", result);
    await contender.check(result);
    return result.cost;
  } finally {
    await contender.after?.();
  }
}

/** The contenders take turns, so that a slow minute of the machine falls on all of them. */
export async function race(
  fleet: BenchFleet,
  { only, forks, patience }: { only: ContenderName[]; forks: number; patience: number },
  listener: Listener,
): Promise<void> {
  const contenders = {
    floor: floor(fleet, forks),
    ...gpunodeContenders(fleet, forks),
    ...ansibleContenders(fleet, forks),
  };
  const wanted = new Map<ContenderName, number>();
  const turn = async (name: ContenderName): Promise<void> => {
    try {
      if (!wanted.has(name) && (name === "audit" || name === "up")) await requireDriftNoticed(fleet, name);
      const cost = await timed(contenders[name], fleet, patience);
      if (!wanted.has(name)) wanted.set(name, cost.stopped ? 1 : runsFor(cost.seconds));
      listener.ran({ contender: name, nodes: fleet.names.length, ...cost });
    } catch (error) {
      wanted.set(name, 0);
      listener.failed(name, (error as Error).message);
    }
  };
  for (let round = 0; round < rounds; round++) {
    for (const name of only) if (name !== "upgrade" && round < (wanted.get(name) ?? 1)) await turn(name);
  }
  // It leaves the nodes changed.
  if (only.includes("upgrade")) await turn("upgrade");
}
