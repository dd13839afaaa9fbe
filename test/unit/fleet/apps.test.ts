import type { FleetNode } from "../../../fleet/fleet";
import { parseFleet } from "../../../fleet/load";
import { nodeFromInput } from "../../../fleet/node-input";
import { FleetError } from "../../../input/problems";

const SUM = "ab".repeat(32);
const OWN = "folder: x, build: make, check: x";
const nodesOf = (text: string) => parseFleet(text, "/lab/fleet.yaml").nodes;
const one = (lines: string) => nodesOf(`nodes:\n  a:\n    ${lines}\n`)[0] as FleetNode;
const stock = { blas: "openblas", python: false, opencv: true, databases: true };

test.each<[string, object]>([
  ["caffe: true", { name: "caffe", kind: "caffe", options: stock, packages: [] }],
  [
    "caffe: {blas: atlas, cudnn: no, python: yes, ref: 1.0, check: [a, b], packages: [gdb]}",
    {
      name: "caffe",
      kind: "caffe",
      options: { ...stock, blas: "atlas", cudnn: false, python: true },
      source: { kind: "git", url: "https://github.com/BVLC/caffe.git", ref: "1.0" },
      check: "a\nb",
      packages: ["gdb"],
    },
  ],
  [
    `kaldi: {folder: 'file:///src/k', openfst: {version: 1.8.4, archive: f.tgz, sha256: ${SUM}}}`,
    {
      name: "kaldi",
      kind: "kaldi",
      options: { openfst: { version: "1.8.4", location: "/lab/f.tgz", sha256: SUM } },
      source: { kind: "folder", location: "file:///src/k" },
      packages: [],
    },
  ],
  [
    `apps: {my-app: {archive: a.tgz, sha256: ${SUM}, build: [make, make install], check: true}}`,
    {
      name: "my-app",
      kind: "own",
      options: { build: "make\nmake install" },
      source: { kind: "archive", location: "/lab/a.tgz", sha256: SUM },
      check: "true",
      packages: [],
    },
  ],
])("reads %s", (line, app) => {
  expect(one(line).settings.apps).toStrictEqual([app]);
});

test("OpenBLAS builds from a folder too", () => {
  expect(one("openblas: {version: 0.3.29, folder: ../blas}").settings.openblas).toMatchObject({
    source: { kind: "folder", location: "/blas" },
  });
});

test("apps are merged by name, sorted, and placed where they were last typed", () => {
  const [a, b] = nodesOf(`defaults:
  caffe: true
  apps:
    zeta: {${OWN}, packages: [gdb]}
    beta: {${OWN}}
groups:
  g: {kaldi: true}
nodes:
  a:
    group: g
    caffe: false
    apps:
      beta: false
      zeta: {${OWN}}
      alpha: {${OWN}}
  b:
`);
  const names = (node?: FleetNode) => node?.settings.apps.map((app) => app.name);
  expect(names(a)).toEqual(["alpha", "kaldi", "zeta"]);
  expect(a?.settings.apps[2]?.packages).toEqual([]);
  expect(a?.places).toMatchObject({ kaldi: "/lab/fleet.yaml:7", zeta: "/lab/fleet.yaml:14" });
  expect(names(b)).toEqual(["beta", "caffe", "zeta"]);
  expect(b?.places).toMatchObject({ caffe: "/lab/fleet.yaml:2", zeta: "/lab/fleet.yaml:4" });
});

test.each([
  ["{}", "{caffe: true}", undefined],
  ["{}", "{nccl: 2.20}", "2.20"],
  ["{nccl: auto}", "{nccl: none}", undefined],
  ["{}", "{caffe: {nccl: true}}", "auto"],
  ["{nccl: 2.28}", "{caffe: {nccl: true}}", "2.28"],
  ["{nccl: none}", "{caffe: {nccl: true}}", undefined],
  ["{caffe: {nccl: true}}", "{caffe: false}", undefined],
])("with the defaults %s, the node %s requests for NCCL %s", (defaults, node, wish) => {
  expect(nodesOf(`defaults: ${defaults}\nnodes:\n  a: ${node}`)[0]?.settings.nccl).toBe(wish);
});

test("a program gives the same keys", () => {
  const apps = { x: { folder: "x", build: ["make"], check: "x" }, y: false as const };
  const node = nodeFromInput("a", { caffe: { nccl: true }, apps }, "/lab");
  expect(node.settings).toEqual(one(`{caffe: {nccl: true}, apps: {x: {${OWN}}}}`).settings);
  expect(node.places).toMatchObject({ x: "input apps.x", nccl: "input caffe" });
});

test.each([
  ["caffe: 1.0", "caffe: It is not true, false or a map."],
  ["kaldi:", "kaldi: It has no value."],
  ["caffe: {pyhton: true}", "Did you mean `python`?"],
  ["caffe: {blas: mkl}", "Choose from: openblas, atlas."],
  ["caffe: {cudnn: 9}", "caffe.cudnn: It is not a boolean."],
  ["caffe: {branch: x}", "Did you mean `ref`?"],
  ["caffe: {git: 'https://h/c'}", "A git source needs `ref`."],
  ["caffe: {folder: x, ref: y}", "caffe.ref: This key cannot be used with a folder."],
  ["caffe: {folder: 'https://h/c'}", "A folder cannot be downloaded."],
  [`caffe: {ref: x, sha256: ${SUM}}`, "caffe.sha256: This key cannot be used with a git source."],
  ["kaldi: {archive: k.tgz}", "An archive needs `sha256`."],
  ["kaldi: {openfst: {version: 1.8.4}}", "kaldi.openfst: An archive needs `archive`."],
  ["openblas: {folder: x}", "needs `version`"],
  ["nccl: true", "`true` is not a version."],
  ["apps: [x]", "apps: A list is not allowed here."],
  ["apps: {x: true}", "apps.x: It is not false or a map."],
  ["apps: {x: {build: a, check: b}}", "apps.x: An app needs a source."],
  ["apps: {x: {folder: x, check: b}}", "An app needs `build`."],
  ["apps: {x: {folder: x, build: a}}", "An app needs `check`."],
  ["apps: {x: {folder: x, build: [], check: b}}", "apps.x.build: It is empty."],
  ["apps: {x: {folder: x, build: [a: b], check: b}}", "apps.x.build.0: A map is not allowed here."],
  ["apps: {x: {ref: v1, build: a, check: b}}", "A git source needs `git`."],
  [`apps: {caffe: {${OWN}}}`, "Write `caffe:` beside `apps:`"],
  [`apps: {cuda: {${OWN}}}`, "Choose another name."],
  [`apps: {../x: {${OWN}}}`, "cannot be a name here"],
  [`apps: {Solver: {${OWN}}}`, "Use lower-case letters"],
])("refuses %s", (line, message) => {
  expect(() => one(line)).toThrow(FleetError);
  expect(() => one(line)).toThrow("/lab/fleet.yaml:3  a: ");
  expect(() => one(line)).toThrow(message);
});
