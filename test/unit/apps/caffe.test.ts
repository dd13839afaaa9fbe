import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import type { AppContext, CheckRun } from "../../../recipes/apps/app";
import { caffe } from "../../../recipes/apps/caffe";
import type { CaffeOptions } from "../../../recipes/apps/caffe/options";
import { judgeTraining } from "../../../recipes/apps/caffe/verdict";

const root = path.join(__dirname, "../../..");
const defaults: CaffeOptions = { blas: "openblas", python: false, opencv: true, databases: true };
const bare: AppContext = { os: "debian12", cuda: "12.4.1" };
const whole: AppContext = { ...bare, cudnn: "9.10.2", openblas: "0.3.21", nccl: "2.21.5" };

describe("the verdict", () => {
  // Real runs on an H200. `flat` and `diverged` are the training alone, with learning rates of 0 and 1e12.
  const recorded = (name: string) =>
    fs.readFileSync(path.join(__dirname, `recorded/caffe-h200-${name}.txt`), "utf8");
  const pass = recorded("pass");
  const query = pass.slice(0, pass.indexOf("Using GPUs"));
  const h200 = { name: "H200", computeCapability: "9.0" };
  const judge = (output: string, code = 0, gpu: CheckRun["gpu"] = h200) =>
    judgeTraining({ code, output, gpu });

  test.each([
    ["a good run", pass, 0, "passed", /fell from 2.29644 to 0.00116645 in 300 iterations on NVIDIA H200/],
    ["a hidden GPU", recorded("hidden"), 134, "failed", /134: .*no CUDA-capable device is detected/],
    ["a full GPU", recorded("full"), 134, "not-tested", /out of memory/],
    ["a flat loss", query + recorded("flat"), 0, "failed", /did not learn.* to 2.34387/],
    ["a diverged loss", query + recorded("diverged"), 0, "failed", /did not learn.* to 87.3365/],
    ["a run on the processor", pass.replace(/GPU 0: .*/, "Use CPU."), 0, "failed", /names no GPU/],
    ["silence", "", 0, "failed", /names no GPU/],
    ["a silent death", "", 137, "failed", /137: it printed nothing/],
    ["a broken pycaffe", `${pass}ImportError: no six\n`, 1, "failed", /ImportError: no six/],
  ])("on %s", (_, output, code, status, detail) => {
    expect(judge(output, code)).toEqual({ status, detail: expect.stringMatching(detail) });
  });

  test.each([
    ["CUDA-capable device(s) is/are busy or unavailable", "not-tested"],
    ["CUDNN_STATUS_ALLOC_FAILED", "not-tested"],
    ["no kernel image is available for execution on the device", "failed"],
  ])("%s is %s", (error, status) => {
    expect(judge(recorded("full").replace("out of memory", error), 134).status).toBe(status);
  });

  test.each(["nan", "-nan", "inf"])("a loss of %s fails, though it recovers", (loss) => {
    expect(judge(pass.replace(", loss = 0.0347131", `, loss = ${loss}`))).toEqual({
      status: "failed",
      detail: `LeNet's loss was ${loss} at iteration 50.`,
    });
  });

  test.each([
    ["Using GPUs 0", "passed"],
    ["Use GPU with device ID 0", "passed"],
    ["Use CPU.", "failed"],
    ["", "failed"],
  ])("an older Caffe that says only '%s' has %s", (line, status) => {
    expect(judge(pass.replace(/Using GPUs 0\n.*/, line)).status).toBe(status);
  });

  test("a run on another kind of card fails", () => {
    expect(judge(pass, 0, { name: "T4", computeCapability: "7.5" })).toEqual({
      status: "failed",
      detail: "it ran on NVIDIA H200 (compute capability 9.0), not on T4 (7.5).",
    });
  });

  test("no log that is cut short passes", () => {
    const cut = fc.nat(pass.indexOf("Optimization Done."));
    fc.assert(
      fc.property(cut, (end) => judge(pass.slice(0, end)).status === "failed"),
      { seed: 1 },
    );
  });
});

describe("the options", () => {
  test.each<[Partial<CaffeOptions>, AppContext, string, string]>([
    [{}, whole, "openblas cudnn nccl opencv databases", "cudnn openblas nccl"],
    [{}, { ...bare, openblas: "0.3.21" }, "openblas opencv databases", "openblas"],
    [{ cudnn: false, nccl: false, python: true }, whole, "openblas opencv databases python", "openblas"],
    [{ blas: "atlas", opencv: false, databases: false }, bare, "atlas", ""],
  ])("%j", (given, context, args, libraries) => {
    const options = { ...defaults, ...given };
    const build = caffe.build(options, context);
    expect(build.args.join(" ")).toBe(args);
    expect(caffe.uses(options, context).join(" ")).toBe(libraries);
    expect(caffe.refusal?.(options, context)).toBeUndefined();
    expect(build.tools.apt.includes("libopencv-core-dev")).toBe(options.opencv);
    expect(build.tools.apt.includes("python3-dev")).toBe(options.python);
  });

  test.each<[Partial<CaffeOptions>, AppContext, RegExp]>([
    [{}, bare, /`blas: atlas`/],
    [{ cudnn: true }, { ...whole, cudnn: undefined }, /`cudnn: false`/],
    [{ nccl: true }, { ...whole, nccl: undefined }, /`nccl: false`/],
    [{ blas: "atlas" }, { ...whole, os: "debian13" }, /`blas: openblas`/],
  ])("%j is refused where it cannot be had", (given, context, fix) => {
    expect(caffe.refusal?.({ ...defaults, ...given }, context)?.fix).toMatch(fix);
  });

  test("PYTHONPATH comes only with pycaffe", () => {
    expect(caffe.environment(defaults, "/a")).toEqual({ CAFFE_ROOT: "/a" });
    expect(caffe.environment({ ...defaults, python: true }, "/a").PYTHONPATH).toBe("/a/python");
  });
});

describe("the patches", () => {
  const faults = {
    "src/protobuf.cpp": "input->SetTotalBytesLimit(limit, 1024);\n",
    "src/opencv.cpp": "cv::imread(file, CV_LOAD_IMAGE_COLOR);\n",
    "src/cudnn.cpp": "cudnnGetConvolutionForwardAlgorithm(handle,\n",
    "src/cuda.cpp": "log << prop.clockRate << (prop.deviceOverlap ? 1 : 0);\n",
    "python/io.py": "imread(file, as_grey=True)\n",
  };
  const newest = ["13", "9", "3.21.12", "4", "0.19.3"];
  let tree: string;
  beforeEach(() => {
    tree = fs.mkdtempSync(path.join(os.tmpdir(), "caffe-"));
    for (const folder of ["src", "python", "include/caffe/util"])
      fs.mkdirSync(path.join(tree, folder), { recursive: true });
  });
  afterEach(() => fs.rmSync(tree, { recursive: true }));

  const read = (file: string) => fs.readFileSync(path.join(tree, file), "utf8");
  /** Gives the files that it changed. */
  function patch(files: Record<string, string>, versions: string[]): string[] {
    for (const [file, text] of Object.entries(files)) fs.writeFileSync(path.join(tree, file), text);
    const script = path.join(root, "recipes/apps/caffe/patch.sh");
    expect(spawnSync("sh", [script, ...versions], { cwd: tree, encoding: "utf8" })).toMatchObject({
      status: 0,
      stderr: "",
    });
    return Object.keys(files).filter((file) => read(file) !== files[file]);
  }

  test.each([
    [["10", "7", "3.0.0", "3", "0.13.1"], []],
    [["12", "0", "3.12.4", "0", "0"], ["src/protobuf.cpp"]],
    [
      ["12", "8", "3.21.12", "4", "0"],
      ["src/protobuf.cpp", "src/opencv.cpp", "src/cudnn.cpp"],
    ],
    [newest, Object.keys(faults)],
  ])("for the versions %j", (versions, changed) => {
    expect(patch(faults, versions)).toEqual(changed);
  });

  test("mend each fault once", () => {
    patch(faults, newest);
    const mended = Object.fromEntries(Object.keys(faults).map((file) => [file, read(file)]));
    expect(Object.values(mended)).toEqual([
      "input->SetTotalBytesLimit(limit);\n",
      "cv::imread(file, cv::IMREAD_COLOR);\n",
      expect.stringMatching(/^#include "caffe\/util\/cudnn_algorithms.hpp"\n/),
      expect.stringMatching(/\(&value, cudaDevAttrClockRate, device\).*prop\.asyncEngineCount/),
      "imread(file, as_gray=True)\n",
    ]);
    expect(patch(mended, newest)).toEqual([]);
  });

  test("leave a fork's own fixes alone", () => {
    const fork = {
      "src/opencv.cpp": `#include <opencv2/imgcodecs/legacy/constants_c.h>\n${faults["src/opencv.cpp"]}`,
      "src/cudnn.cpp": `cudnnGetConvolutionForwardAlgorithm_v7(handle,\n#else\n${faults["src/cudnn.cpp"]}`,
      "src/cuda.cpp": `#if CUDART_VERSION < 13000\n${faults["src/cuda.cpp"]}`,
    };
    expect(patch(fork, newest)).toEqual([]);
  });
});
