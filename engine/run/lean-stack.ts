// The Automation API starts the engine for each request, and each start derives the passphrase's key again. This file
// skips the requests whose answers gpunode already has, or never reads.
import { existsSync } from "node:fs";
import path from "node:path";
import { type LocalWorkspace, Stack } from "@pulumi/pulumi/automation";
import { localDeployment, type StateLocation } from "../state/backend";

async function open(location: StateLocation, workspace: LocalWorkspace): Promise<Stack> {
  if (localDeployment(location)) {
    // Every later command names its Pulumi stack, so selecting would only show that it exists.
    workspace.selectStack = async () => {};
  } else if (location.folder !== undefined && !existsSync(path.join(location.folder, ".pulumi"))) {
    // Another run may create it first. A failure of any other kind comes again below.
    const created = await Stack.create(location.stack, workspace).catch(() => undefined);
    if (created) return created;
  }
  return Stack.createOrSelect(location.stack, workspace);
}

/** Like `Stack.createOrSelect`, but `up` returns no outputs and no summary. Results come from its events. */
export async function leanStack(location: StateLocation, workspace: LocalWorkspace): Promise<Stack> {
  const stack = await open(location, workspace);
  stack.outputs = async () => ({});
  stack.info = async () => undefined;
  return stack;
}
