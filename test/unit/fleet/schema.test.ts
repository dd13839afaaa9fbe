import fs from "node:fs";
import path from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { parseFleet } from "../../../fleet/load";
import { jsonSchemaText } from "../../../fleet/schema";
import { nodeKeys } from "../../../fleet/schema/keys";

const read = (file: string) => fs.readFileSync(path.join(__dirname, "../../..", file), "utf8");
const manual = read("docs/fleet-file.md");
const editorAccepts = (text: string) =>
  z.fromJSONSchema(JSON.parse(read("fleet.schema.json"))).safeParse(parse(text)).success;

test("fleet.schema.json is what `npm run generate` writes", () => {
  expect(read("fleet.schema.json")).toBe(jsonSchemaText());
});

test.each([
  ["null", true],
  ["{cuda: 12.8, cudnn: 9, driver: 550, port: 22, reboot: true, hold: false, proxy: none}", true],
  ["{cuda: {version: 13.0, from: installed}}", true],
  ["{cdua: 12.8}", false],
  ["{cuda: {from: nowhere}}", false],
  ["{port: 0}", false],
])("an editor's verdict on the node %s is %s", (node, expected) => {
  expect(editorAccepts(`nodes:\n  a: ${node}`)).toBe(expected);
});

test("the manual's examples are valid, to gpunode and to editors", () => {
  const examples = [...manual.matchAll(/```yaml\n([^`]*)```/g)].map((match) => match[1] as string);
  expect(examples.length).toBeGreaterThan(1);
  for (const example of examples) {
    expect(parseFleet(example, "fleet.yaml").nodes.length).toBeGreaterThan(0);
    expect(editorAccepts(example)).toBe(true);
  }
});

test("the manual has every key", () => {
  expect(Object.keys(nodeKeys("/")).filter((key) => !manual.includes(`| \`${key}\` `))).toEqual([]);
});
