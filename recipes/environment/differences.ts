// Says how a file of users' environment differs. An unmanaged line may hold a secret, so it is named by its number.
import { compare, type Mismatch } from "../../model/difference";
import type { Facts } from "../../model/facts/facts";

const expected = "set for this generation";

function lineDifference(wanted: string[], found: string[], isAllOurs = false): string | undefined {
  const lacking = wanted.filter((it) => !found.includes(it));
  const shown = lacking.find((it) => it.includes("/cuda-")) ?? lacking[0];
  if (shown !== undefined) return `it lacks \`${shown.trim()}\``;
  const extra = found.findIndex((it) => !wanted.includes(it));
  if (extra >= 0)
    return isAllOurs ? `it still has \`${found[extra]}\`` : `line ${extra + 1} should not be there`;
  return wanted.join("\n") === found.join("\n") ? undefined : "its lines are repeated or in another order";
}

function because(file: string, reasons: (string | undefined)[]): Mismatch[] {
  const given = reasons.filter((it) => it !== undefined);
  return given.length > 0 ? compare("file", file, expected, `different (${given.join("; ")})`) : [];
}

export function textDifference(file: string, wanted: string, facts: Facts): Mismatch[] {
  const found = facts.files[file];
  if (found) return because(file, [lineDifference(wanted.split("\n"), found.split("\n"))]);
  return compare(
    "file",
    file,
    expected,
    facts.closedEnvironmentFiles?.includes(file) ? "readable only by root" : undefined,
  );
}

export function blockDifference(wanted: string[], facts: Facts): Mismatch[] {
  const { block, problems = [] } = facts.environment;
  const reason = block.length > 0 ? lineDifference(wanted, block, true) : "it has none of gpunode's lines";
  return because("/etc/environment", [...problems, reason]);
}
