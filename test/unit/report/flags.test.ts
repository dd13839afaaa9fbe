import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { prepareBenchReports, prepareReports } from "../../../cli/print/reports";
import { ControllerError } from "../../../system/controller-error";
import { auditOf, benchOf, fleetOf, node } from "./made-up";

let dir: string;
const inDir = (name: string) => path.join(dir, name);
const read = (name: string) => fs.readFileSync(inDir(name), "utf8");
const output = { say: jest.fn(), note: jest.fn(), document: jest.fn() };
const prepare = (flags: Parameters<typeof prepareReports>[0]) => prepareReports(flags, output);

function saved(name: string, value: unknown): string {
  fs.writeFileSync(inDir(name), typeof value === "string" ? value : JSON.stringify(value));
  return inDir(name);
}

beforeEach(() => void (dir = fs.mkdtempSync(path.join(os.tmpdir(), "reports-"))));
afterEach(() => {
  fs.rmSync(dir, { recursive: true });
  jest.clearAllMocks();
});

test("-o writes each format by its ending, beside the table", async () => {
  const names = ["a.CSV", "a.html", "a.json", "a.prom"];
  await prepare({ output: names.map(inDir) })(fleetOf(3));
  expect(fs.readdirSync(dir).sort()).toEqual(names);
  expect(names.map((it) => read(it).slice(0, 6))).toEqual(["at,nod", "<!doct", '{\n  "f', "# HELP"]);
  expect(JSON.parse(read("a.json"))).toEqual(fleetOf(3));
  expect(output.say).toHaveBeenCalledWith(expect.stringContaining("3 nodes: "));
});

test("a file is replaced whole, through its link, and keeps its mode", async () => {
  fs.chmodSync(saved("real.prom", "old"), 0o640);
  fs.symlinkSync("real.prom", inDir("a.prom"));
  const reader = fs.openSync(inDir("real.prom"), "r");
  await prepare({ output: [inDir("a.prom")] })(fleetOf(3));
  expect(fs.readFileSync(reader, "utf8")).toBe("old");
  fs.closeSync(reader);
  expect(read("real.prom")).toContain("gpunode_audit_");
  expect(fs.statSync(inDir("real.prom")).mode & 0o777).toBe(0o640);
});

test("a file that fails late costs neither the table nor the other files", async () => {
  fs.mkdirSync(inDir("sub"));
  const show = prepare({ output: [inDir("sub/a.csv"), inDir("b.csv")] });
  fs.rmdirSync(inDir("sub"));
  await expect(show(fleetOf(3))).rejects.toThrow(ControllerError);
  expect(read("b.csv")).toContain("gpu003");
  expect(output.say).toHaveBeenCalled();
});

test("--since X -o X works from the first run on", async () => {
  const flags = { since: inDir("x.json"), output: [inDir("x.json"), inDir("x.html")] };
  await prepare(flags)(auditOf(node("gpu001"), node("gpu002")));
  expect(output.note).toHaveBeenCalledWith(expect.stringContaining("does not exist yet"));
  await prepare(flags)(fleetOf(3));
  expect(JSON.parse(read("x.json")).changes).toMatchObject({
    nodesAdded: ["gpu003"],
    new: [{ node: "gpu002" }, { node: "gpu003" }],
  });
  expect(read("x.html")).toContain('id="changes"');
  expect(output.say).toHaveBeenLastCalledWith(
    expect.stringContaining("gpu002: Driver 550.54.15 -> 550.90.07"),
  );
  await prepare(flags)(fleetOf(3));
  expect(output.say).toHaveBeenLastCalledWith(
    expect.stringContaining("Nothing has changed since 2026-03-01 06:00 UTC."),
  );
});

test("unknown keys in a saved audit are passed over", async () => {
  const text = JSON.stringify(fleetOf(3)).replaceAll("{", '{"later":1,"__proto__":{"x":1},');
  await prepare({ json: true, since: saved("x.json", text) })(fleetOf(3));
  expect(output.document.mock.calls[0][0].changes).toMatchObject({
    new: [],
    changed: [],
    resolved: [],
    versions: [],
  });
});

test("what bench saves goes into an audit's page", async () => {
  await prepareBenchReports({ output: [inDir("b.json"), inDir("b.html")] })(benchOf(3, 2));
  await prepare({ bench: inDir("b.json"), output: [inDir("a.html")] })(fleetOf(3));
  const plots = (name: string) => read(name).match(/<svg.*?<\/svg>/g);
  expect(plots("a.html")).toHaveLength(4 + 5);
  expect(plots("a.html")).toEqual(plots("b.html"));
});

test.each<[string, () => Parameters<typeof prepare>[0]]>([
  ["--json and --format csv both", () => ({ json: true, format: "csv" })],
  ["extension is not that of a report format", () => ({ output: [inDir("a.txt")] })],
  ["folder does not exist", () => ({ output: [inDir("none/a.csv")] })],
  ["cannot be written (ENOTDIR)", () => ({ output: [`${saved("file", "")}/a.csv`] })],
  ["not a regular file", () => ({ output: [fs.mkdirSync(inDir("a.csv"), { recursive: true })!] })],
  [
    "the report would replace it",
    () => ({ bench: saved("b.json", benchOf(1, 1)), output: [inDir("b.json")] }),
  ],
  ["Add -o FILE.html", () => ({ bench: saved("b.json", benchOf(1, 1)) })],
  ["there is no such file", () => ({ since: inDir("x.json"), output: [inDir("y.json")] })],
  ["it is empty", () => ({ since: saved("x.json", "") })],
  ["it is not JSON", () => ({ since: saved("x.json", "at,node") })],
  ["it is not a JSON object", () => ({ since: saved("x.json", "null") })],
  ["It has format 2", () => ({ since: saved("x.json", { format: 2 }) })],
  ["It has format 3", () => ({ format: "html", bench: saved("x.json", { format: 3 }) })],
  ["not a saved audit: `basis`", () => ({ since: saved("x.json", benchOf(1, 1)) })],
  ["not a saved audit: `at`", () => ({ since: saved("x.json", { ...fleetOf(3), at: "today" }) })],
  ["not a saved bench: `nodes[0].status`", () => ({ format: "html", bench: saved("x.json", fleetOf(3)) })],
])("refuses at once: %s", (message, flags) => expect(() => prepare(flags())).toThrow(message));

test("the table and JSON load no other format's library", async () => {
  const libraries = ["preact", "preact-render-to-string", "prom-client", "csv-stringify/sync"];
  await jest.isolateModulesAsync(async () => {
    for (const name of libraries) {
      jest.doMock(name, () => {
        throw new Error(`${name} was loaded`);
      });
    }
    const fresh = jest.requireActual<{ prepareReports: typeof prepareReports }>("../../../cli/print/reports");
    for (const format of ["table", "json"]) await fresh.prepareReports({ format }, output)(fleetOf(3));
    await expect(fresh.prepareReports({ format: "csv" }, output)(fleetOf(3))).rejects.toThrow("was loaded");
  });
});
