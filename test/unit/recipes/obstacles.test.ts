import type { Step } from "../../../model/step";
import { failedChecks } from "../../../node/apply/failed-checks";
import { parseProbe } from "../../../node/probe/parse";
import type { Stack } from "../../../recipes/stack";

test("a disk that was not read fails the check of a step that writes there", () => {
  const facts = parseProbe("os ID=debian\nmachine x86_64\ndisk /opt 99999999 /\nend yes");
  if (!facts) throw new Error("It was not parsed.");
  const reasons = (space: Step["space"]): string[] =>
    failedChecks({ os: "debian", machine: "x86_64" } as Stack, facts, [{ space } as Step]).map(
      (it) => it.reason,
    );
  expect(reasons({ "/opt": 1, "/var": 0 })).toEqual([]);
  expect(reasons({ "/var": 1 })).toEqual([expect.stringContaining("how much is free in /var")]);
});
