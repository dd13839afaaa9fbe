import fs from "node:fs";
import path from "node:path";
import { parseFleet } from "../../fleet/load";

const root = path.join(__dirname, "../..");
const read = (file: string) => fs.readFileSync(path.join(root, file), "utf8");
const exists = (file: string) => fs.existsSync(path.join(root, file));
const prose = (page: string) => read(page).replace(/```.*?```/gs, "");

const manual = fs
  .readdirSync(path.join(root, "docs"))
  .filter((name) => name.endsWith(".md"))
  .map((name) => `docs/${name}`);
const pages = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "examples/README.md", ...manual];

/** As GitHub makes them from the headings. */
function anchors(page: string): string[] {
  return [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, title = ""]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test.each(pages)("every relative link and anchor in %s exists", (page) => {
  const links = [...prose(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link = ""]) => link);
  const broken = links.filter((link) => {
    const [file, anchor] = link.split("#");
    const target = file ? path.join(path.dirname(page), file) : page;
    return !exists(target) || (anchor !== undefined && !anchors(target).includes(anchor));
  });
  expect(broken).toEqual([]);
});

function sourceFiles(folder: string): string[] {
  return fs.readdirSync(path.join(root, folder), { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (/^(\.|dist$|node_modules$|shared$)/.test(entry.name)) return [];
    if (entry.isDirectory()) return sourceFiles(file);
    return entry.isFile() && /\.(tsx?|js|json|sh|yaml)$/.test(file) ? [file] : [];
  });
}

test("every page that the source names exists", () => {
  const named = sourceFiles(".").flatMap((file) => read(file).match(/docs\/[a-z-]+\.md/g) ?? []);
  expect(named).toContain("docs/findings.md");
  expect(named.filter((page) => !exists(page))).toEqual([]);
});

test.each(["README.md", ...manual])("the fleet files in %s are valid", (page) => {
  const examples = [...read(page).matchAll(/^( *)```yaml\n(.*?)^ *```/gms)]
    .map(([, indent = "", text = ""]) => text.replace(new RegExp(`^${indent}`, "gm"), ""))
    .filter((text) => /^nodes:/m.test(text));
  for (const example of examples) expect(parseFleet(example, "fleet.yaml").nodes.length).toBeGreaterThan(0);
});
