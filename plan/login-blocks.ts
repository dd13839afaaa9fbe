// A node on which `ssh node nvcc` would fail after the switch is refused beforehand.
import type { Facts } from "../facts/facts";
import { environment } from "../recipes/environment";
import type { Stack } from "../recipes/stack";
import { hasToolkitOnLibraryPath } from "../recipes/variables";
import { NodeRefusal } from "./refusal";

const unreached = "so /etc/environment does not reach `ssh node command`, which would find no nvcc";

function explain(place: string, what: string): [cause: string, fix: string] {
  switch (what) {
    case "read-only":
      return [`${place} is mounted read-only, and users get CUDA from it.`, "Make it writable."];
    case "UsePAM":
      return [`${place}: sshd does not use PAM, ${unreached}.`, "Set `UsePAM yes`, and reload sshd."];
    case "pam_env":
      return [`${place} does not call pam_env, ${unreached}.`, "Add `session required pam_env.so` to it."];
    default:
      return [
        `${place} sets ${what} after /etc/environment, so \`ssh node command\` would not get this CUDA.`,
        "Move that setting to /etc/environment, where gpunode keeps your entries.",
      ];
  }
}

export function refuseBlockedLogins(stack: Stack, facts: Facts): void {
  const needsLibraries = hasToolkitOnLibraryPath(stack, stack.libraryPath);
  const block = facts.loginBlocks?.find(({ what }) => what !== "LD_LIBRARY_PATH" || needsLibraries);
  if (!block || stack.environment === "keep" || environment.differences(stack, facts).length === 0) return;
  const [cause, fix] = explain(block.place, block.what);
  const orElse = "Or set `environment: keep`, and users choose CUDA with /opt/gpunode/use.sh.";
  throw new NodeRefusal("node", cause, `${fix} ${orElse}`);
}
