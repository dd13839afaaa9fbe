import * as pulumi from "@pulumi/pulumi";
import type { Rollout } from "../fleet/schema/rollout";
import type { PlannedNode } from "../plan/plan";
import { planRollout } from "../plan/rollout";
import { declareStaging, declareSwitch, type NodeOutputs, outputsOf } from "./generations";
import { gateCount, type PlanInputs, publicTarget, resourceName } from "./resource-inputs";
import type { CommandResources, CurrentGeneration, NodeArgs, StagedGeneration } from "./resources";
import { declareRollout, type RolloutGate } from "./rollout";

interface Declared {
  args: NodeArgs;
  staged: StagedGeneration;
  current?: CurrentGeneration;
}

export interface FleetShape {
  nodes: Pick<PlannedNode, "name" | "address" | "commands">[];
  commandResources: CommandResources;
  rollout: Rollout;
  /** Nodes that the same change may have taken down in an earlier run, although the state does not show it. */
  lost?: string[];
}

/** A fleet's resources. `GpuFleet` makes its own plan and the CLI passes one in. Both give the same URNs. */
export class PlannedFleet extends pulumi.ComponentResource {
  /** By node name. */
  readonly nodes: pulumi.Output<Record<string, NodeOutputs>>;

  constructor(
    name: string,
    fleet: FleetShape,
    plan: (component: pulumi.Resource) => Promise<Map<string, PlanInputs>>,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("gpunode:index:GpuFleet", name, {}, opts);
    this.nodes = pulumi.output(plan(this).then((inputs) => declareFleet(name, fleet, inputs, this)));
    this.registerOutputs();
  }
}

function declareFleet(
  fleet: string,
  { nodes, commandResources, rollout, lost = [] }: FleetShape,
  inputs: Map<string, PlanInputs>,
  parent: pulumi.Resource,
): Record<string, pulumi.Output<NodeOutputs>> {
  const inputsOf = (name: string): PlanInputs => inputs.get(name) as PlanInputs;
  const declared = new Map<string, Declared>();
  for (const { name, address, commands } of nodes) {
    const plan = pulumi.output(inputsOf(name));
    const args = { target: publicTarget(address), plan, commands, commandResources };
    declared.set(name, { args, staged: declareStaging(resourceName(fleet, name), args, parent) });
  }
  const nodeOf = (name: string): Declared => declared.get(name) as Declared;
  const switchOf = (name: string, gate?: RolloutGate): CurrentGeneration => {
    const node = nodeOf(name);
    return (node.current ??= declareSwitch(resourceName(fleet, name), node.args, node.staged, parent, gate));
  };

  const order = planRollout(
    nodes.map(({ name }) => [name, inputsOf(name).rolloutStatus]),
    rollout,
  );
  const rolled = { staged: (name: string) => nodeOf(name).staged, declareSwitch: switchOf };
  declareRollout(fleet, { ...order, lost }, gateCount(nodes.length, rollout), rolled, parent);
  // A node that is in no batch waits for its own staging alone.
  return Object.fromEntries(nodes.map(({ name }) => [name, outputsOf(nodeOf(name).args, switchOf(name))]));
}
