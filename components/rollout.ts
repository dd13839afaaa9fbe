// Orders the switches of a fleet's nodes, as dependencies between their resources.
import * as pulumi from "@pulumi/pulumi";
import { batchTitle, type RolloutPlan } from "../plan/rollout";
import { gateType } from "../provider/properties";
import { approved } from "./approved";
import { gateName } from "./resource-inputs";
import type { CurrentGeneration, StagedGeneration } from "./resources";

export interface RolledNodes {
  staged(name: string): StagedGeneration;
  /** Declares it at the first call, and returns that one at any later. */
  declareSwitch(name: string, gate?: RolloutGate): CurrentGeneration;
}

/** `lost` lists nodes that are known to be lost, whatever the state says. */
type Plan = RolloutPlan & { lost: string[] };

export class RolloutGate extends pulumi.CustomResource {
  declare readonly unreachable: pulumi.Output<string[]>;
  declare readonly isOpen: pulumi.Output<boolean>;

  constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    super(gateType, name, { ...approved(gateType, name, inputs), isOpen: undefined }, opts);
  }
}

/** The nodes that were unreachable earlier, plus those of `resources` that turn out to be. */
function unreachableSoFar(
  earlier: pulumi.Input<string[]>,
  resources: [string, StagedGeneration | CurrentGeneration][],
): pulumi.Output<string[]> {
  const lost = resources.map(([name, { last }]) =>
    last.apply((it) => (it?.cause === "unreachable" ? [name] : [])),
  );
  return pulumi.all([earlier, ...lost]).apply((lists) => [...new Set(lists.flat())]);
}

/** Only a verification that this run made after the switch counts. */
function whyUnverified(
  name: string,
  { reason, last, verification }: CurrentGeneration,
): pulumi.Output<string[]> {
  return pulumi.output({ reason, last, verification }).apply((it) => {
    if (it.reason) return [`${name}: ${it.reason}`];
    const passed = it.last?.verified && it.verification?.gpus.some(({ status }) => status === "passed");
    return passed ? [] : [`${name}: No GPU was tested after its switch.`];
  });
}

/**
 * The unreachable nodes that an earlier run staged for the same CUDA and driver, and did not switch. A node that was
 * already unreachable or deferred before its switch does not count. The change may be what took them down.
 */
function lostInSwitch(plan: Plan, nodes: RolledNodes): pulumi.Output<string[]> {
  if (plan.unreachable.length === 0) return pulumi.output([]);
  const versions = ({ cuda, driver }: StagedGeneration): pulumi.Output<string> =>
    pulumi.interpolate`${cuda} ${driver}`;
  const coming = pulumi.all(plan.batches.flat().map((name) => versions(nodes.staged(name))));
  const lost = plan.unreachable.map((name) => {
    const [staged, current] = [nodes.staged(name), nodes.declareSwitch(name)];
    const [wanted, reached] = [staged, current].map(
      (it) => pulumi.interpolate`${it.generation} ${it.driver}`,
    );
    return pulumi
      .output({ coming, change: versions(staged), wanted, reached, last: current.last })
      .apply((it) =>
        it.wanted !== it.reached && !it.last?.cause && it.coming.includes(it.change) ? [name] : [],
      );
  });
  return pulumi.all(lost).apply((lists) => [...new Set([...plan.lost, ...lists.flat()])]);
}

/**
 * Declares `gates` gates, and each changing node's switch behind its gate. The first gate waits until all those nodes
 * are staged, and each later gate waits for the batch before it. The engine itself skips all that depends on a failed
 * resource, so a gate checks only what is not a failure: an unreachable node, and a canary that was not verified.
 */
export function declareRollout(
  fleet: string,
  plan: Plan,
  gates: number,
  nodes: RolledNodes,
  parent: pulumi.Resource,
): void {
  let unproved: pulumi.Output<string[]>[] = [];
  const [canaries, interrupted] = [new Set(plan.canaries), new Set(plan.interrupted)];
  let commands: CurrentGeneration["commands"][] = [];
  let earlier: pulumi.Input<string[]> = plan.unreachable;
  let waitsFor = plan.batches
    .flat()
    .map((name): [string, StagedGeneration | CurrentGeneration] => [name, nodes.staged(name)]);
  for (let index = 0; index < gates; index++) {
    const batch = plan.batches[index];
    if (batch === undefined) {
      new RolloutGate(gateName(fleet, index), { opens: "" }, { parent });
      continue;
    }
    const inputs = {
      opens: batchTitle(plan, index),
      lost: index === 0 ? lostInSwitch(plan, nodes) : [],
      tolerance: plan.tolerance,
      unreachable: unreachableSoFar(earlier, waitsFor),
      unproved: pulumi.all(unproved).apply((lists) => lists.flat()),
    };
    const before = waitsFor.map(([, resource]) => resource);
    const gate: RolloutGate = new RolloutGate(gateName(fleet, index), inputs, {
      parent,
      // The SDK follows outputs within the list, which its type does not say.
      dependsOn: [...before, ...commands] as pulumi.Input<pulumi.Resource>[],
    });
    earlier = gate.unreachable;
    const switches = batch.map((name): [string, CurrentGeneration] => [
      name,
      nodes.declareSwitch(name, interrupted.has(name) ? undefined : gate),
    ]);
    unproved = switches.filter(([name]) => canaries.has(name)).map((it) => whyUnverified(...it));
    commands = switches.map(([, current]) => current.commands);
    waitsFor = switches;
  }
}
