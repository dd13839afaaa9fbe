import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { apt } from "../../../platform/apt";
import { parsePackageIndex } from "../../../platform/apt/package-index";
import { ofOneRelease } from "../../../platform/closure";
import { repositoryCudnn } from "../../../recipes/cudnn/apt";
import { describeSamples, samplesFolder } from "../../samples";
import { checksum, indexOf, listed } from "./stanzas";

const rule = { includes: () => true, choose: ofOneRelease };
const closureOf = (...lines: string[]) => {
  const index = indexOf(...lines);
  return listed(apt.closure(index, index.get("top"), rule));
};

test("a lower bound means that version, in its last revision", () => {
  expect(closureOf("top 1: aa (>= 2), libc6", "aa 1-1", "aa 2-1", "aa 2-2", "aa 3-1")).toEqual([
    "aa=2-2",
    "top=1",
  ]);
});

test("a bound found later tightens an earlier choice", () => {
  expect(closureOf("top 1: aa (>= 1), bb", "bb 1: aa (>= 2)", "aa 1: old", "aa 2", "aa 3", "old 1")).toEqual([
    "aa=2",
    "bb=1",
    "top=1",
  ]);
});

test("with no bound, a package takes its dependant's version, or else the newest", () => {
  expect(closureOf("top 2: aa, bb", "aa 2", "aa 3", "bb 3", "bb 4")).toEqual(["aa=2", "bb=4", "top=2"]);
});

test("the first alternative is taken unless another is there, and a cycle ends", () => {
  expect(closureOf("top 1: bb, aa | bb, cc | dd", "aa 1", "bb 1: top", "cc 1", "dd 1")).toEqual([
    "bb=1",
    "cc=1",
    "top=1",
  ]);
});

test("each release of any dependency graph gets its own components, and no others", () => {
  const edges = fc.array(fc.tuple(fc.nat(7), fc.nat(7), fc.boolean()), { maxLength: 20 });
  fc.assert(
    fc.property(edges, fc.integer({ min: 1, max: 3 }), (graph, release) => {
      const lines = [1, 2, 3].flatMap((version) =>
        Array.from({ length: 8 }, (_, i) => {
          const needs = graph.filter(([from]) => from === i);
          return `p${i} ${version}-1: ${needs.map(([, to, bound]) => `p${to}${bound ? ` (>= ${version})` : ""}`).join(", ")}`;
        }),
      );
      const reached = new Set([0]);
      for (const i of reached) for (const [from, to] of graph) if (from === i) reached.add(to);
      const index = indexOf(...lines);
      expect(listed(apt.closure(index, [index.get("p0")[3 - release]], rule))).toEqual(
        [...reached].sort().map((i) => `p${i}=${release}-1`),
      );
    }),
    { seed: 3, numRuns: 300 },
  );
});

const sample = path.join(samplesFolder, "h100/dpkg-status.txt");
describeSamples("NVIDIA's CUDA 13.0.2", () => {
  const stanzas = () => fs.readFileSync(sample, "utf8").replace(/^Version:/gm, `SHA256: ${checksum}\n$&`);

  test("the closure is what the machine had, though every package has a newer version", () => {
    const real = parsePackageIndex(stanzas());
    const both = parsePackageIndex(`${stanzas()}\n\n${stanzas().replace(/^Version: /gm, "$&9")}`);
    const metas = /^cuda-(compiler|libraries|libraries-dev|command-line-tools|nsight-compute)-13-0$/;
    const roots = [...real.values()].flat().filter((it) => metas.test(it.name));
    const found = apt.closure(both, roots, rule);
    expect(found.length).toBeGreaterThan(45);
    expect(listed(found)).toEqual(listed(found.map(({ name }) => real.get(name)[0])));
    expect(listed(found)).toContain("cuda-nvcc-13-0=13.0.88-1");
  });

  test("cuDNN comes with its headers", () => {
    const [offer] = repositoryCudnn(parsePackageIndex(stanzas()));
    expect([offer.cuda, ...offer.packages().map((it) => it.name)]).toEqual([
      "13",
      "libcudnn9-cuda-13",
      "libcudnn9-dev-cuda-13",
      "libcudnn9-headers-cuda-13",
    ]);
  });
});
