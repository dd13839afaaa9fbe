// Without a private network, another account can ask the engine for the outputs of any Pulumi stack in the backend,
// and the engine decrypts them. gpunode's own hold no secret, but another project's may.
import type { PulumiCommand } from "@pulumi/pulumi/automation";
import { ControllerError } from "../../system/controller-error";
import { engineError } from "../engine-error";
import { projectName, stateLocation, type StateOptions } from "../state/backend";
import { openWorkspace } from "./workspace";

export async function refuseOthersStacks(options: StateOptions, engine: PulumiCommand): Promise<void> {
  const workspace = await openWorkspace(options, engine);
  const stacks = await workspace.listStacks({ all: true }).catch((error: unknown) => {
    throw engineError(error, stateLocation(options));
  });
  // Only another project's is listed as ORGANIZATION/PROJECT/STACK.
  const other = stacks.find(({ name }) => name.split("/").length === 3 && name.split("/")[1] !== projectName);
  if (!other) return;
  throw new ControllerError(
    `The Pulumi backend also holds ${other.name}, whose secrets this machine's other users could read while the engine runs.\n` +
      "  Give gpunode a backend of its own, such as a folder of the bucket: s3://BUCKET/gpunode.\n" +
      "  If nobody else can log in to this machine, set GPUNODE_PRIVATE_CONTROLLER=1.\n  Nothing was changed.",
  );
}
