import { applyIgnores, checkIgnores } from "../../../audit/ignores";
import { nodeRules } from "../../../audit/rules/node";
import { parseFleet } from "../../../fleet/load";
import { finding } from "../../../model/finding";

const { nodes } = parseFleet(
  `defaults:
  ignore:
    - { code: odd-one-out, subject: kernel, reason: two vendors, until: 2027-01-31 }
nodes:
  a:
  b:
    ignore:
      - code: node-unreachable
        reason: sent for repair
        until: 2027-03-31
`,
  "fleet.yaml",
);
const [a = [], b = []] = nodes.map((it) => it.ignores);
const down = finding(nodeRules["node-unreachable"], { expected: "an answer", actual: null });

test("the ignores of all levels add up, and are no setting", () => {
  expect(b.map((it) => `${it.code} ${it.place}`)).toEqual([
    "odd-one-out fleet.yaml:3",
    "node-unreachable fleet.yaml:8",
  ]);
  expect(nodes[0]?.settings).toEqual(nodes[1]?.settings);
});

test("an ignore holds through its last day, and then the finding says that it lapsed", () => {
  expect(applyIgnores([down], b, new Date(2027, 2, 31, 23, 59))).toEqual({
    findings: [],
    ignored: [{ ...down, reason: "sent for repair", until: "2027-03-31" }],
  });
  const later = applyIgnores([down], b, new Date(2027, 3, 1));
  expect(later.ignored).toEqual([]);
  expect(later.findings[0]?.evidence).toEqual([
    "It was ignored until 2027-03-31 (fleet.yaml:8): sent for repair",
  ]);
});

test("an ignore hides only its own code and subject", () => {
  const odd = (subject: string) => ({ ...down, code: "odd-one-out", subject });
  const { findings } = applyIgnores([down, odd("kernel"), odd("driver")], a, new Date(2027, 0, 1));
  expect(findings).toEqual([down, odd("driver")]);
});

test.each([
  ["{ code: node-unreachable, until: 2027-01-01 }", /fleet.yaml:4 .*reason/],
  ["{ code: node-unreachable, reason: x }", /fleet.yaml:4 .*until/],
  ["{ code: node-unreachable, reason: x, until: 2027-02-30 }", /is not a date/],
  ["{ code: node-unreachable, reason: x, until: 01/02/2027 }", /such as 2027-03-31/],
  [
    "{ code: node-unreachble, reason: x, until: 2027-01-01 }",
    /fleet.yaml:4 .*\n.*Did you mean `node-unreachable`/,
  ],
])("refuses %s", (entry, message) => {
  const text = `nodes:\n  a:\n    ignore:\n      - ${entry}\n`;
  expect(() => checkIgnores(parseFleet(text, "fleet.yaml").nodes)).toThrow(message);
});
