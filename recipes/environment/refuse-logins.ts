// A node on which `ssh node nvcc` would fail is refused, and so is never called verified or up to date.
import type { Facts } from "../../model/facts/facts";
import { NodeRefusal } from "../../model/refusal";
import type { Stack } from "../stack";
import { environment } from ".";
import { loginBlocks } from "./login-blocks";
import { hasToolkitOnLibraryPath } from "./variables";

export function refuseBlockedLogins(stack: Stack, facts: Facts): void {
  if (stack.environment === "keep" || !facts.loginBlocks?.length) return;
  const [block] = loginBlocks(facts, {
    libraries: hasToolkitOnLibraryPath(stack, stack.libraryPath),
    writing: environment.differences(stack, facts).length > 0,
  });
  if (!block) return;
  const [cause, fix] = block;
  const orElse = "Or set `environment: keep`, and users choose CUDA with /opt/gpunode/use.sh.";
  throw new NodeRefusal("node", cause, `${fix} ${orElse}`);
}
