import * as fs from "node:fs";
import * as path from "node:path";
import fc from "fast-check";
import { readToolOutput } from "../../../diagnose/inspect/read-output";
import { describeSamples, samplesFolder } from "../../samples";
import { outputs } from "./outputs";

const seeded = { seed: 5, numRuns: 100 };
const samples = path.join(samplesFolder, "outputs");
const together = (...names: (keyof typeof outputs)[]) =>
  readToolOutput(names.map((it) => outputs[it][0]).join("\n$ next\n"));
const prefixed = (prefix: string) => (text: string) => text.replace(/^/gm, prefix);

/** In the order in which they can befall a text. */
const damages: Record<string, (text: string) => string> = {
  colours: (text) => text.replace(/NVIDIA|CUDA|CUDNN_MAJOR/g, "\x1b[01;31m\x1b[K$&\x1b[m\x1b[K"),
  singleSpaces: (text) => text.replace(/[ \t]+/g, " "),
  lostSpaces: (text) => text.replace(/[ \t]*([:|=/,])[ \t]*/g, "$1"),
  timestamps: prefixed("2025-03-01T10:00:00.1234567Z "),
  quoted: prefixed("> > "),
  fenced: (text) => `I get this:\n\`\`\`console\nann@gpu01:~$ ./run\n${text}\n\`\`\`\nAny idea?`,
  curlyQuotes: (text) => text.replace(/"([^"\n]*)"/g, "“$1”"),
  doubledSpaces: (text) => text.replaceAll(" ", "  "),
  tabs: (text) => text.replace(/ {3,}/g, "\t"),
  noBreakSpaces: (text) => text.replaceAll(" ", "\u00a0"),
  html: (text) => text.replaceAll(">", "&gt;").replaceAll('"', "&quot;").replaceAll("\u00a0", "&nbsp;"),
  blankLines: (text) => text.replaceAll("\n", "\n\n"),
  crlf: (text) => text.replaceAll("\n", "\r\n"),
  cr: (text) => text.replace(/\r?\n/g, "\r"),
};
const reshapings: Record<string, (text: string) => string> = {
  "on one line": (text) => text.replaceAll("\n", " "),
  "as a JSON string": (text) => JSON.stringify({ stdout: `\n\n\n${text}\n` }),
  "behind a host's name": prefixed("gpu01: "),
  twice: (text) => `${text}\n$ again\n${text}`,
};

/** An error's own words keep their damage. */
const factsOf = (text: string) => ({ ...readToolOutput(text), errorText: undefined });

function survivesDamage(texts: string[]): void {
  fc.assert(
    fc.property(fc.constantFrom(...texts), fc.subarray(Object.keys(damages)), (text, names) => {
      expect(factsOf(names.reduce((it, name) => damages[name]!(it), text))).toEqual(factsOf(text));
    }),
    seeded,
  );
  for (const [how, reshape] of Object.entries(reshapings)) {
    // CSV is the one format that is nothing without its lines.
    for (const text of texts.filter((it) => it !== outputs.csv[0] || how !== "on one line")) {
      expect({ how, ...factsOf(reshape(text)) }).toEqual({ how, ...factsOf(text) });
    }
  }
}

test.each(Object.entries(outputs))("%s gives its values and no others", (_, [text, paste]) => {
  expect(readToolOutput(text)).toEqual(paste);
});

test("damage changes no value", () => survivesDamage(Object.values(outputs).map(([text]) => text)));

describeSamples("public samples", () => {
  const read = (name: string) => fs.readFileSync(path.join(samples, name), "utf8");
  const index = () => JSON.parse(read("index.json")) as { file: string; kind: string; expect: object }[];

  test("each gives the values that its index lists", () => {
    expect(index().length).toBeGreaterThan(25);
    for (const { file, kind, expect: values } of index()) {
      expect({ file, ...readToolOutput(read(file)) }).toMatchObject({ file, kinds: [kind], ...values });
    }
  });

  test("damage changes no value", () => survivesDamage(index().map(({ file }) => read(file))));
});

test("a GPU that several tools list is one GPU, in any order", () => {
  const names = ["deviceQuery", "table", "lspci", "kaldi", "bandwidthTest"] as const;
  fc.assert(
    fc.property(fc.shuffledSubarray([...names], { minLength: names.length }), (order) => {
      const { gpus, ok } = together(...order);
      expect({ ok, count: gpus?.length }).toEqual({ ok: true, count: 2 });
      expect(gpus).toContainEqual({
        name: "Tesla T4",
        computeCapability: "7.5",
        memoryMiB: 15360,
        pciId: "1eb8",
        kernelDriver: "nvidia",
        busId: "0000:3b:00.0",
      });
    }),
    { ...seeded, numRuns: 30 },
  );
});

test("outputs that disagree are both named, and the loaded driver is reported", () => {
  expect(together("procVersion", "dkms")).toMatchObject({
    driver: "570.86.15",
    disagreements: [
      {
        key: "driver",
        values: [
          { value: "570.86.15", kind: "driver-version" },
          { value: "535.183.01", kind: "dkms" },
        ],
      },
    ],
  });
  expect(together("table", "deviceQueryFailure")).toMatchObject({
    ok: false,
    disagreements: [{ key: "ok" }],
  });
  expect(together("nvcc", "versionJson")).toEqual({ kinds: ["nvcc", "cuda-version"], cuda: "12.4.131" });
});

test("another program's PASS is not deviceQuery's", () => {
  const cut = outputs.deviceQuery[0].replace("Result = PASS", "");
  expect(
    readToolOutput(`${cut}\n[Matrix Multiply Using CUDA] - Starting...\nResult = PASS`).ok,
  ).toBeUndefined();
});

test.each([
  "Unable to determine the device handle for GPU1: 0000:C1:00.0: Unknown Error",
  "No devices were found",
  "01:00.0 3D controller: NVIDIA Corporation GP107M [GeForce GTX 1050 Mobile] (rev ff)",
  "CUDA Device Query (Runtime API)\nDetected 0 CUDA Capable device(s)\nResult = PASS",
  outputs.table[0].replace("Tesla T4", "ERR!"),
])("a failure: %s", (text) => expect(readToolOutput(text).ok).toBe(false));

test.each([
  "CUDA Version: 11.8, and I have a GTX 1080",
  "Result = PASS",
  "Product Name: PowerEdge R740",
  "name, age\nTesla, 86",
  "nvidia-smi --query-gpu=name --format=csv",
  "ERROR (reading file): no such file",
])("not recognised: %s", (text) => expect(readToolOutput(text)).toEqual({ kinds: [] }));

test("an output that is cut at a line gives no GPU or version that the whole lacks", () => {
  for (const [text, whole] of Object.values(outputs)) {
    const lines = text.split("\n");
    for (let count = 1; count < lines.length; count++) {
      const { gpus = [], driver, driverCuda, cuda } = readToolOutput(lines.slice(0, count).join("\n"));
      expect(whole).toMatchObject(JSON.parse(JSON.stringify({ driver, driverCuda, cuda })));
      gpus.forEach((gpu, i) => expect(readToolOutput(text).gpus?.[i]).toMatchObject(gpu));
    }
  }
});
