import * as pulumi from "@pulumi/pulumi";
import type { SiteCommand } from "../fleet/fleet";
import type { Verification } from "../model/verification";
import { noteDeclared } from "../provider/declared-nodes";
import { currentType, stagedType } from "../provider/properties";
import type { Target } from "../ssh/connection";
import { approved } from "./approved";
import type { Credentials, PlanInputs, Site } from "./resource-inputs";
import type { RolloutGate } from "./rollout";
import { type CommandResources, declareCommands } from "./site-commands";

export interface Versions {
  cuda: string;
  /** `none` where it is not wanted. */
  cudnn: string;
  openblas: string;
  /** `keep` where the node's own driver is left alone. */
  driver: string;
}

export interface NodeOutputs {
  /**
   * The verdict of the last verification, where this Pulumi stack saw one. `installed` is a node that needed no
   * change, so that nothing was run on its GPUs.
   */
  status: Verification["status"] | "installed" | "pending" | "absent";
  /** Why it is pending. */
  reason?: string;
  /** The id of the last generation that was made current. A pending node keeps it. */
  generation?: string;
  versions?: Versions;
  verification?: Verification;
}

export interface NodeArgs {
  target: pulumi.Input<Target>;
  credentials?: pulumi.Input<Credentials>;
  plan: pulumi.Output<PlanInputs>;
  /** What a preview shows. A real run takes the commands from the current generation. */
  commands: SiteCommand[];
  commandResources: CommandResources;
}

function outputs(...names: string[]): pulumi.Inputs {
  return Object.fromEntries(names.map((key) => [key, undefined]));
}

/** What this run did with a resource. */
type Last = { verified: boolean; cause?: string } | undefined;

export class StagedGeneration extends pulumi.CustomResource {
  declare readonly last: pulumi.Output<Last>;
  declare readonly generation: pulumi.Output<string | undefined>;
  declare readonly cuda: pulumi.Output<string | undefined>;
  declare readonly driver: pulumi.Output<string | undefined>;
  declare readonly reason: pulumi.Output<string>;
  declare readonly verification: pulumi.Output<Verification | undefined>;

  constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    super(
      stagedType,
      name,
      { ...inputs, ...outputs("last", "reason", "generation", "cuda", "driver", "verification") },
      opts,
    );
  }
}

export class CurrentGeneration extends pulumi.CustomResource {
  /** What to depend on to come after the site's commands too. */
  commands: pulumi.Input<pulumi.Resource[]> = [];
  declare readonly last: pulumi.Output<Last>;
  declare readonly state: pulumi.Output<PlanInputs["state"]>;
  declare readonly reason: pulumi.Output<string>;
  declare readonly generation: pulumi.Output<string | undefined>;
  declare readonly cuda: pulumi.Output<string>;
  declare readonly cudnn: pulumi.Output<string>;
  declare readonly openblas: pulumi.Output<string>;
  declare readonly driver: pulumi.Output<string>;
  declare readonly verification: pulumi.Output<Verification | undefined>;
  declare readonly appliedSite: pulumi.Output<Site | undefined>;

  constructor(name: string, inputs: pulumi.Inputs, opts: pulumi.CustomResourceOptions) {
    const read = outputs(
      "last",
      "reason",
      "generation",
      "cuda",
      "cudnn",
      "openblas",
      "driver",
      "verification",
      "appliedSite",
    );
    super(currentType, name, { ...inputs, ...read }, opts);
  }
}

function sharedInputs({ target, credentials, plan }: NodeArgs): pulumi.Inputs {
  const { state, reboot, stack, pending, policy } = plan;
  const secret = credentials && pulumi.secret(credentials);
  return { target, credentials: secret, state, reboot, stack, pending, __policy: policy };
}

export function declareStaging(name: string, args: NodeArgs, parent: pulumi.Resource): StagedGeneration {
  pulumi.output({ target: args.target, credentials: args.credentials }).apply(noteDeclared);
  const inputs = { ...sharedInputs(args), differences: args.plan.stage };
  return new StagedGeneration(name, approved(stagedType, name, inputs), { parent });
}

/** Declares the rest of a node's resources. Its switch waits for its own staging, and for `gate` to open. */
export function declareSwitch(
  name: string,
  args: NodeArgs,
  staged: StagedGeneration,
  parent: pulumi.Resource,
  gate?: RolloutGate,
): CurrentGeneration {
  const inputs = {
    ...sharedInputs(args),
    differences: args.plan.switch,
    blocked: staged.reason,
    __stagedVerification: staged.verification,
    site: args.plan.site,
  };
  const current = new CurrentGeneration(name, approved(currentType, name, inputs, gate?.isOpen), {
    parent,
    dependsOn: gate ? [staged, gate] : [staged],
  });
  current.commands = declareCommands(name, args, current, parent);
  return current;
}

export function outputsOf(
  { plan: { pending } }: NodeArgs,
  current: CurrentGeneration,
): pulumi.Output<NodeOutputs> {
  const { generation, cuda, cudnn, openblas, driver, verification } = current;
  const versions = { cuda, cudnn, openblas, driver };
  return pulumi
    .output({ pending, state: current.state, reason: current.reason, generation, versions, verification })
    .apply((it): NodeOutputs => {
      const reason = it.pending || it.reason;
      const settled = it.state === "absent" ? "absent" : (it.verification?.status ?? "installed");
      return {
        ...(reason ? { status: "pending", reason } : { status: settled }),
        ...(it.generation && { generation: it.generation, versions: it.versions }),
        ...(it.verification && { verification: it.verification }),
      };
    });
}
