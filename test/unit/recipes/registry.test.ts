import { components } from "../../../audit/columns";
import { driftRule } from "../../../audit/rules/drift";
import { lockSchema } from "../../../fleet/lock";
import { jsonSchemaText } from "../../../fleet/schema";
import { recipes } from "../../../recipes";
import { registryScript } from "../../../recipes/registry-script";
import { generationId } from "../../../recipes/stack";
import { readAsset } from "../../../system/script";

const stack = {
  os: "debian12",
  machine: "x86_64",
  cuda: { from: "runfile", version: "12.4" },
  gencode: [],
  libraryPath: "auto",
} as never as Parameters<typeof generationId>[0];

test("recipes/registry.sh is what `npm run generate` writes", () => {
  expect(readAsset("recipes/registry.sh")).toBe(registryScript());
});

describe.each(recipes)("the recipe $name", (recipe) => {
  const { name } = recipe;

  test("enters the generation's id exactly if that is its scope", () => {
    const other = { ...stack, [name]: { version: "12.4", mark: 1 } };
    expect(generationId(other) !== generationId(stack)).toBe(recipe.scope === "generation");
  });

  test("has its keys in the fleet file, a place in the lock and a column in the audit", () => {
    const keys = Object.keys(JSON.parse(jsonSchemaText()).definitions.node.properties);
    expect(keys).toEqual(expect.arrayContaining(Object.keys(recipe.keys("/"))));
    const lockWith = (key: string) => lockSchema.safeParse({ format: 2, targets: { any: { [key]: [] } } });
    expect([lockWith(name).success, lockWith(`${name}s`).success]).toEqual([true, false]);
    expect(components).toContain(name);
  });

  test("names only findings that have a rule", () => {
    const kinds = ["package", "part", "file", "service", "module", "link", "loader"] as const;
    const mismatches = kinds.flatMap((kind) =>
      ["1", null].map((actual) => ({ kind, subject: "it", expected: "2", actual })),
    );
    for (const code of recipe.tasks.flatMap((task) => mismatches.map((it) => task.findingCode(it))))
      expect(driftRule(code).code).toBe(code);
  });
});
