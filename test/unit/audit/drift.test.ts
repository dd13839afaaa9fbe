import fc from "fast-check";
import type { Subject } from "../../../audit/checks/check";
import { checkDrift } from "../../../audit/checks/drift";
import { runsOn } from "../../../audit/checks/drift/gpus";
import { healthChecks } from "../../../audit/checks/health";
import { runsOf } from "../../../audit/checks/runs";
import { parseAuditFacts } from "../../../audit/probe/parse";
import type { Finding } from "../../../model/finding";
import { unfinishedDriverChange } from "../../../recipes/driver/change";
import { generationId, type Stack } from "../../../recipes/stack";

const lib = "/usr/local/cuda-12.4/lib64";
const shell = (name: string, path = lib): string =>
  `shell ${name}\t/usr/local/cuda/bin/nvcc\t/usr/local/cuda-12.4\t\t\t:${path}`;
const server = [
  "pci 0000:3b:00.0 0x2204 0x030000 nvidia",
  "toolkit 12.4 12.4.131 12.4.1 /usr/local/cuda-12.4",
  "cuda-link /usr/local/cuda-12.4",
  shell("ssh"),
  shell("login"),
];
const driver = (version: string): string => `nvrm NVRM version: NVIDIA UNIX x86_64 Kernel Module  ${version}`;
const header = (version: string): string =>
  `header cudnn\t${version}\t/usr/local/cuda-12.4/include/cudnn_version.h`;
const file = (inode: number, size: number, path: string): string => `library 1:${inode}\t${size}\t${path}`;
const cudnn = (inode: number, folder: string, version: string): string[] =>
  [version, version.split(".")[0]].map((it) => file(inode, 9, `${folder}/libcudnn.so.${it}`));

function subjectOf(lines: string[]): Subject {
  const text = [...lines, ...server, driver("550.54.15"), "software yes", "end yes", "examined yes"].join(
    "\n",
  );
  const examination = parseAuditFacts(text);
  if (!examination) throw new Error("It was not parsed.");
  return { ...examination, name: "gpu01" };
}

function told(lines: string[], stack?: Stack): string[] {
  const subject = { ...subjectOf(lines), stack };
  const brief = (it: Finding): string => `${it.severity} ${it.code}`;
  const troubles = healthChecks.flatMap((check) => check(subject)).filter((it) => "code" in it);
  return checkDrift(subject, troubles).map((it) => ("code" in it ? brief(it) : `unknown ${it.check}`));
}

const libcuda = (folder: string, version: string): string[] => [
  shell("login", folder),
  ...["1", version].map((it) => file(7, 9, `${folder}/libcuda.so.${it}`)),
];
const compat = "/usr/local/cuda-12.4/compat";
test.each<[string, string[], string[]]>([
  ["nothing amiss", [header("8.9.7"), ...cudnn(1, lib, "8.9.7")], []],
  ["nvidia-smi and no libcuda", ["smi-ran yes", "smi exit=0"], ["error libcuda-missing"]],
  ["a stub on LD_LIBRARY_PATH", libcuda(`${lib}/stubs`, "1"), ["error libcuda-missing"]],
  ["an older compat package", libcuda(compat, "520.61.05"), ["error driver-library-mismatch"]],
  ["a newer one on a GeForce", libcuda(compat, "580.95.05"), ["error driver-library-mismatch"]],
  ["a stray libcuda", libcuda("/srv/lib", "580.95.05"), ["error driver-library-mismatch"]],
  ["a copy of the driver's libcuda", libcuda("/srv/lib", "550.54.15"), []],
  ["a libcuda with no version", libcuda("/srv/lib", "1"), ["unknown libcuda"]],
  ["conda's nvcc", [`${shell("login")}\t/home/a/miniconda3/bin/nvcc`], ["info nvcc-personal"]],
  [
    "a runtime that nvcc's users cannot load",
    [shell("login", ""), file(1, 9, `${lib}/libcudart.so.12`)],
    ["warning loader-path"],
  ],
  [
    "a toolkit that only a modulefile offers",
    ["shell ssh", "shell login", file(1, 9, `${lib}/libcudart.so.12`)],
    ["info nvcc-missing", "info loader-path"],
  ],
  [
    "NCCL's header of another version",
    [
      "header nccl\t2.18.3\t/usr/include/nccl.h",
      ...["2", "2.21.5"].map((it) => file(1, 9, `/usr/lib64/libnccl.so.${it}`)),
    ],
    ["error nccl-header-mismatch"],
  ],
  ["a GPU and no driver", ["nvrm none"], ["error driver-missing"]],
  ["a driver of the same major", [driver("535.216.03")], ["warning driver-too-old"]],
  ["a driver of an older major", [driver("470.239.06")], ["error driver-too-old"]],
  [
    "that, with a compat package that loads",
    [
      driver("470.239.06"),
      "pci 0000:5e:00.0 0x20b0 0x030200 nvidia",
      shell("login", compat),
      ...["1", "550.54.15"].map((it) => file(1, 9, `${compat}/libcuda.so.${it}`)),
    ],
    [],
  ],
  [
    "that, with one that does not load",
    [driver("470.239.06"), ...["1", "550.54.15"].map((it) => file(1, 9, `${compat}/libcuda.so.${it}`))],
    ["error driver-too-old"],
  ],
  [
    "links that cp made into files",
    [header("8.2.4"), file(1, 9, `${lib}/libcudnn.so.8`), file(2, 9, `${lib}/libcudnn.so.8.9.7`)],
    ["error cudnn-header-mismatch"],
  ],
  [
    "a library that names only its major",
    [header("9.1.0"), file(1, 9, `${lib}/libcudnn.so.9`)],
    ["unknown cudnn-library"],
  ],
  [
    "a header of another major",
    [header("7.6.5"), ...cudnn(1, lib, "8.9.7")],
    ["error cudnn-header-mismatch"],
  ],
  [
    "pip's copy",
    [...cudnn(1, lib, "8.9.7"), ...cudnn(2, "/v/lib/site-packages/nvidia/cudnn/lib", "8.5.0")],
    [],
  ],
  [
    "a stray of another major",
    [...cudnn(1, lib, "8.9.7"), ...cudnn(2, "/usr/local/lib", "7.6.5")],
    ["info cudnn-copies"],
  ],
  [
    "rpms of two majors",
    [
      "package libcudnn8 8.9.7.29-1",
      "package libcudnn9-cuda-12 9.1.0.70-1",
      ...cudnn(1, "/usr/lib64", "8.9.7"),
      ...cudnn(2, "/usr/lib64", "9.1.0"),
    ],
    [],
  ],
])("a server with %s", (_, lines, expected) => {
  expect(told(lines)).toEqual(expected);
});

describe("a provisioned node", () => {
  const source = (digit: string) =>
    ({ kind: "archive", location: "/a.tgz", sha256: digit.repeat(64) }) as const;
  const stackOf = (digit: string, sm = 86): Stack => ({
    os: "linux",
    machine: "x86_64",
    cuda: { from: "installed", version: "12.4.1", path: "/usr/local/cuda-12.4", nvcc: "12.4.131" },
    apps: [{ name: "kaldi", kind: "kaldi", options: {}, packages: [], source: source(digit), revision: 1 }],
    gencode: [`arch=compute_${sm},code=sm_${sm}`],
    libraryPath: true,
    environment: "keep",
  });
  const running = (stack: Stack): string[] => {
    const id = generationId(stack);
    return [
      `current ${id}`,
      `generation ${id} sealed`,
      `manifest ${id} ${JSON.stringify({ format: 1, ...stack })}`,
    ];
  };

  test("with an app from another source", () => {
    expect(told(running(stackOf("1")), stackOf("2"))).toEqual(["error app-version"]);
  });
  test("with another kind of GPU", () => {
    expect(told(running(stackOf("1")))).toEqual([]);
    expect(told(running(stackOf("1", 80)))).toEqual(["warning gpus-changed"]);
  });
  test("whose change of driver was cut off", () => {
    const cut = [`record ${unfinishedDriverChange}`, "note driver-change 535.54.03 open 550.54.15 open"];
    expect(told([...running(stackOf("1")), ...cut], stackOf("1"))).toEqual(["error change-unfinished"]);
  });
});

test("what a server runs is what the loader picks", () => {
  const lines = [
    header("8.9.7"),
    ...cudnn(2, "/usr/lib64", "8.2.4"),
    ...cudnn(1, lib, "8.9.7"),
    "package openblas 0.3.26-2.el9",
  ];
  expect(runsOf(subjectOf(lines))).toMatchObject({
    cuda: "12.4.1",
    nvcc: "12.4.1",
    cudnn: "8.9.7",
    openblas: "0.3.26",
  });
});

test.each([
  ["sm_80", 86, true],
  ["sm_86", 80, false],
  ["sm_86", 90, false],
  ["sm_100a", 100, true],
  ["sm_100a", 103, false],
])("%s on sm_%i: %s", (built, card, runs) => {
  expect(runsOn(built, card)).toBe(runs);
});

test("no text of a node's makes a check throw", () => {
  const tags = [
    "shell",
    "nvcc",
    "library",
    "cached",
    "header",
    "app-code",
    "app-loads",
    "current",
    "generation",
    "manifest",
    "toolkit",
    "cuda-link",
    "mention",
    "package",
    "part",
  ];
  const words = [
    "login",
    "cudnn",
    "__proto__",
    "constructor",
    "",
    "9",
    "1.2.3",
    "sealed",
    "{}",
    lib,
    `${lib}/libcudnn.so.9`,
    "/generations/cuda-..-0123456789/",
  ];
  const field = fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...words) }, fc.string());
  const line = fc
    .tuple(fc.constantFrom(...tags), fc.array(field, { maxLength: 6 }), fc.constantFrom("\t", " "))
    .map(([tag, fields, between]) => `${tag} ${fields.join(between)}`);
  const property = fc.property(fc.array(line, { maxLength: 30, size: "max" }), (lines) => {
    told(lines);
    expect(Object.values(runsOf(subjectOf(lines))).filter((it) => typeof it !== "string")).toEqual([]);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});
