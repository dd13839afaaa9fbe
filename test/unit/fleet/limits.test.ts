import { readIni } from "../../../fleet/inventory/ini";
import { parseFleet } from "../../../fleet/load";
import { parseYaml } from "../../../fleet/yaml/file";

const nested = (depth: number) => `${"[".repeat(depth)}1${"]".repeat(depth)}`;
const lines = (count: number, line: (i: number) => string) =>
  Array.from({ length: count }, (_, i) => line(i)).join("\n");

test("YAML may be nested 100 deep, and no deeper", () => {
  expect(parseYaml(nested(100), "f", { asTyped: false }).value).toEqual(JSON.parse(nested(100)));
  expect(() => parseYaml(nested(101), "f", { asTyped: false })).toThrow("nested more than 100 deep");
});

test.each([
  ["brackets", `nodes: ${nested(500_000)}`, /fleet.yaml:1 .*nested more than 100 deep/],
  ["dashes", `nodes:\n  ${"- ".repeat(500_000)}a`, /fleet.yaml:2 .*nested more than 100 deep/],
  ["indentation", lines(200, (i) => `${" ".repeat(i)}a:`), /fleet.yaml:10\d .*nested more than 100 deep/],
  ["aliases", `a: &a 1\nb: [${"*a,".repeat(20_001)}]`, /more than 20000 aliases/],
  [
    "aliases of aliases",
    `a0: &a0 [x]\n${lines(30, (i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`)}`,
    /expand too far/,
  ],
  ["ranges", "nodes:\n  a[1-9999]b[1-9999]:", /more than 10000 names/],
])("a fleet file with too much of %s is refused", (_, text, message) => {
  expect(() => parseFleet(text, "fleet.yaml")).toThrow(message);
});

test("a list that names the same hosts without end is refused", () => {
  expect(() => readIni("a[1:9999]\n".repeat(1000), "hosts")).toThrow(/hosts:11 .*more than 100000 times/);
});
