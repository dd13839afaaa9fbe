import type { FleetNode, Ignore } from "../fleet/fleet";
import { didYouMean, explain, quoted, refuse } from "../input/problems";
import type { Finding } from "../model/finding";
import type { NodeAudit } from "./audit";
import { rules } from "./rules";

/** A mistyped code would silently ignore nothing. */
export function checkIgnores(nodes: Pick<FleetNode, "ignores">[]): void {
  const problems = nodes
    .flatMap(({ ignores = [] }) => ignores)
    .filter(({ code }) => !rules.has(code))
    .map(({ code, place }) =>
      explain(
        `${place}  ignore: No finding has the code ${quoted(code)}.`,
        `${didYouMean(code, [...rules.keys()])}\`gpunode audit\` prints each finding's code.`,
      ),
    );
  if (problems.length > 0) throw refuse(problems);
}

/** An ignore holds through its last day, by the operator's clock. */
function hasExpired({ until }: Ignore, now: Date): boolean {
  return now > new Date(`${until}T23:59:59.999`);
}

export function applyIgnores(
  all: Finding[],
  ignores: Ignore[],
  now: Date,
): Pick<NodeAudit, "findings" | "ignored"> {
  const result: Pick<NodeAudit, "findings" | "ignored"> = { findings: [], ignored: [] };
  for (const it of all) {
    const longest = ignores
      .filter(({ code, subject }) => code === it.code && (subject === undefined || subject === it.subject))
      .sort((a, b) => a.until.localeCompare(b.until))
      .at(-1);
    if (!longest) result.findings.push(it);
    else if (hasExpired(longest, now)) {
      const lapsed = `It was ignored until ${longest.until} (${longest.place}): ${longest.reason}`;
      result.findings.push({ ...it, evidence: [...it.evidence, lapsed] });
    } else result.ignored.push({ ...it, reason: longest.reason, until: longest.until });
  }
  return result;
}
