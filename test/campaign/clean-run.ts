// Runs a scenario with no fault, to learn its steps and what the node is like before and after.
import fs from "node:fs";
import path from "node:path";
import type { Lab, LabNode } from "../lab";
import type { Layers } from "../lab/layers";
import { outputOf, run } from "../lab/processes";
import { type Ends, look } from "./check";
import { Controller } from "./controller";
import { loadDisk, saveDisk } from "./disk";
import { copyIntoCuda, settle } from "./owner";
import type { Scenario } from "./scenarios";
import { type Moment, watch } from "./tripwire";

/** No node of an `up` enters a phase before all have left the one before. 0 is the plan. */
export type PhasedMoment = Moment & { phase: number };

export const stagingPhase = 1;

export interface CleanRun extends Ends {
  scenario: Scenario;
  /** Where each run starts. */
  disk: Layers;
  lockFile: string;
  moments: PhasedMoment[];
}

async function mustSucceed(controller: Controller, ...args: string[]): Promise<void> {
  const command = controller.start(...args);
  if ((await command.ended).code !== 0)
    throw new Error(`With no fault, \`${args[0]}\` failed:\n${command.output()}`);
}

let program: Buffer | undefined;

/** Built on the first node that has a toolkit. */
async function buildProgram(node: LabNode): Promise<Buffer> {
  const source = fs.readFileSync(path.join(__dirname, "program.c"), "utf8");
  const build =
    'printf %s "$1" | gcc -x c - -o /tmp/program -L/opt/gpunode/current/cuda/lib64 -lcudart -lcudnn';
  outputOf("Linking a program", await node.root(build, [source]));
  return fs.readFileSync(node.path("/tmp/program"));
}

export function installProgram(node: LabNode): void {
  if (program) fs.writeFileSync(node.path("/usr/local/bin/cuda-program"), program, { mode: 0o755 });
}

async function record(node: LabNode, controller: Controller): Promise<PhasedMoment[]> {
  const moments: PhasedMoment[] = [];
  let phase = 0;
  let wasLocked = false;
  const lockFile = node.path("/var/lib/gpunode/operator.lock");
  const stop = await watch(node, async (moment) => {
    const phased = { ...moment, phase };
    moments.push(phased);
    if (moment.action === "start" && !moment.inJob) {
      // Each of a node's resources holds the node's lock while it works.
      const isLocked = fs.existsSync(lockFile) && (await run(["flock", "-n", lockFile, "true"])).code !== 0;
      if (phase === 0 ? controller.hasStartedEngine() : wasLocked && !isLocked) phase++;
      wasLocked = isLocked;
      phased.phase = phase;
    }
  });
  await mustSucceed(controller, "up", "--yes").finally(stop);
  return moments;
}

export async function cleanRun(lab: Lab, node: LabNode, scenario: Scenario, bare: Layers): Promise<CleanRun> {
  const earlier = new Controller(lab);
  await loadDisk(node, bare);
  await settle(lab, node, scenario);
  const owners = await saveDisk(node, bare);
  await loadDisk(node, owners);
  if (scenario.from) {
    earlier.wish([node], scenario.from);
    await mustSucceed(earlier, "up", "--yes");
    // Deleting a file of a saved disk would free nothing, so the next job makes this one again.
    fs.rmSync(node.path("/var/lib/gpunode/reserve"));
  }
  await copyIntoCuda(node);
  const disk = await saveDisk(node, owners);
  await loadDisk(node, disk);
  // With the lock written first, every node of a run takes the same steps.
  earlier.wish([node], scenario.to);
  await mustSucceed(earlier, "lock");
  const { lockFile } = earlier;
  const controller = new Controller(lab, lockFile);
  controller.wish([node], scenario.to);
  const moments = await record(node, controller);

  program ??= await buildProgram(node);
  const lookAt = async (saved?: Layers) => {
    if (saved) await loadDisk(node, saved);
    installProgram(node);
    return look(node);
  };
  const ends = { new: await lookAt(), first: await lookAt(owners), old: await lookAt(disk) };
  mustHaveOwnersCuda(ends.first, scenario);
  if (scenario.from) mustWork(ends.old, String(scenario.from.cuda));
  mustWork(ends.new, scenario.to.cuda);
  return { scenario, disk, lockFile, moments, ...ends };
}

/** The ends are what every run is held against, so they are themselves held against the wish. */
function mustWork(found: Ends["new"], cuda: string): void {
  const [major = 0, minor = 0] = cuda.split(".").map(Number);
  const started = new RegExp(`^runtime ${major * 1000 + minor * 10}, cuDNN 9\\d+, 1 GPU, error 0`);
  const drivers = new Set(
    Object.entries(found).flatMap(([key, it]) => (key.startsWith("driver") ? [it] : [])),
  );
  const works =
    found["stack nvcc"]?.startsWith(`release ${cuda},`) &&
    ["owner wheel", "owner wheel in a login shell"].every((it) => found[it] === "runtime 1, cuDNN 2") &&
    found["owner variable"] === "27000@licences" &&
    ["stack program", "stack program with no environment"].every((it) => started.test(found[it] ?? "")) &&
    drivers.size === 1 &&
    !drivers.has("");
  const shown = Object.entries(found).filter(([key]) => !key.startsWith("rest"));
  if (!works) throw new Error(`With no fault, CUDA ${cuda} does not work:\n${shown.join("\n")}`);
}

function mustHaveOwnersCuda(found: Ends["first"], { ownersCuda }: Scenario): void {
  const place = { loader: / \/opt\/cuda-12\.1\//, packages: / \/usr\/local\/cuda-12\.4\//, none: /^$/ };
  const loaded = found["stack owner's program"];
  if (!place[ownersCuda ?? "none"].test(String(loaded)))
    throw new Error(`Before any \`up\`, the owner's program loads "${loaded}".`);
}
