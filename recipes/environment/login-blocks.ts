// What keeps /etc/environment from reaching `ssh node command`, in words.
import type { Facts } from "../../model/facts/facts";
import { hasEnvironment } from ".";

type Block = [cause: string, fix: string];

const unreached = "so /etc/environment does not reach `ssh node command`, which would find no nvcc";

function explain(place: string, what: string): Block {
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

/** A later LD_LIBRARY_PATH matters only where programs need it, and a read-only file only where it must change. */
export function loginBlocks(facts: Facts, needs: { libraries: boolean; writing: boolean }): Block[] {
  return (facts.loginBlocks ?? [])
    .filter(
      ({ what }) =>
        (what !== "LD_LIBRARY_PATH" || needs.libraries) && (what !== "read-only" || needs.writing),
    )
    .map(({ place, what }) => explain(place, what));
}

/** Why users do not get the current generation, on a node whose environment gpunode has set. */
export function loginProblems(facts: Facts): string[] {
  const blocks = hasEnvironment(facts) ? loginBlocks(facts, { libraries: false, writing: false }) : [];
  return blocks.map((it) => it.join(" "));
}
