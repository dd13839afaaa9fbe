import { spawnSync } from "node:child_process";
import path from "node:path";
import { consequencesOf, modelOf } from "../../../diagnose/inspect/consequences";
import { readToolOutput } from "../../../diagnose/inspect/read-output";
import { outputs } from "./outputs";

const bin = path.join(__dirname, "../../../bin/gpunode");
const inspect = (input: string | Buffer, ...flags: string[]) =>
  spawnSync(process.execPath, [bin, "inspect", "-", ...flags], {
    input,
    encoding: "utf8",
    env: { NODE_DEBUG: flags.length > 0 ? "module" : "" },
    maxBuffer: 1e8,
  });
const nvcc = (release: string) => `\nCuda compilation tools, release ${release}, V${release}.1\n`;
function follows(text: string) {
  const paste = readToolOutput(text);
  return consequencesOf(paste, paste.gpus?.map(modelOf) ?? []);
}

test("UTF-16 gives JSON, with neither Pulumi nor SSH loaded", () => {
  const { stdout, stderr, status } = inspect(
    Buffer.from(`\ufeff${outputs.deviceQuery[0]}`, "utf16le"),
    "--json",
  );
  expect(JSON.parse(stdout)).toMatchObject(outputs.deviceQuery[1]);
  expect(stderr).toContain("dist/gpunode.js");
  expect(stderr).not.toMatch(/node_modules\/(@pulumi|ssh2)/);
  expect(status).toBe(0);
});

test("a toolkit that the driver cannot run is exit code 1", () => {
  const { stdout, status } = inspect(outputs.query[0] + nvcc("13.0"));
  expect(stdout).toMatch(/^0 +Tesla T4 +7\.5 \(catalog\) +15360 MiB/m);
  expect(stdout).toContain("Problem: CUDA 13.0 is newer than the driver (CUDA 12.4)");
  expect(status).toBe(1);
});

test("unknown text is exit code 2, with what inspect reads", () => {
  const { stderr, status } = inspect("hello");
  expect(stderr).toMatch(/standard input {2}The text is not recognised.\n.*deviceQuery.*lspci/);
  expect(status).toBe(2);
});

test("a newer minor is a remark, and the flags are for the pasted toolkit", () => {
  expect(follows(outputs.query[0] + nvcc("12.8"))).toEqual({
    problems: [],
    remarks: [expect.stringContaining("its PTX does not")],
    gencode: { cuda: "12.8", flags: ["arch=compute_75,code=sm_75", "arch=compute_75,code=compute_75"] },
  });
});

test("a GPU that toolkit, driver and cuDNN have dropped", () => {
  const k40 = "03:00.0 3D controller: NVIDIA Corporation GK110BGL [Tesla K40m] (rev a1)";
  expect(follows(k40).gencode?.cuda).toBe("11.8");
  const { problems } = follows(
    `${k40}${nvcc("12.4")}${outputs.dkms[0]}\n${outputs.cudnn[0].replace("MAJOR 8", "MAJOR 9")}`,
  );
  expect(problems).toEqual(
    ["last branch is 470", "no native code", "cuDNN 9.9.7 cannot"].map((it) => expect.stringContaining(it)),
  );
});
