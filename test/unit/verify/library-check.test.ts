import { type ExpectedLibrary, judgeLibrary } from "../../../recipes/library/verdict";

const generation = "/opt/gpunode/generations/cuda-12.4.1-0123456789";
const expected: ExpectedLibrary = {
  version: "3.1.0.27",
  libraries: ["solver", "parser"],
  generation,
  busId: "0000:3b:00.0",
};
// /opt/gpunode is a link here, and the kernel names the real path.
const folder = generation.replace("/opt/gpunode", "/data/gpunode");
const sound = `version header 3.1.0
version library 3.1.0
gpu 0000:3b:00
loaded ${folder}/cuda/lib64/libsolver.so.3.1.0
loaded ${folder}/cuda/lib64/libparser.so.3.1.0
loaded /usr/lib/x86_64-linux-gnu/libcuda.so.550.54.15
passed
`;

test("a right result from the locked library passes", () => {
  expect(judgeLibrary(expected, 0, sound).status).toBe("passed");
});

test.each<[string | RegExp, string, number, string, RegExp]>([
  ["passed", "failed busy 2 out of memory", 1, "not-tested", /busy: out of memory\./],
  ["3b:00", "3c:00", 0, "not-tested", /another GPU, at 0000:3c:00/],
  ["passed", "failed wrong-result 0 value 1 is 2, not 3", 1, "the GPU", /wrong result: value 1 is 2/],
  ["passed", "", 124, "the GPU", /hung/],
  ["passed", "failed error 0 no kernels.", 1, "the node", /error: no kernels\. Check/],
  ["passed", "", 0, "the node", /no full result/],
  ["passed", "passed", 139, "the node", /exited with 139/],
  [/version library.*/, "", 0, "the node", /no full result/],
  [/^gpu.*/m, "", 0, "the node", /no full result/],
  ["library 3.1.0", "library 3.2.0", 0, "the node", /header is 3\.1\.0, but its library is 3\.2\.0/],
  [/ 3\.1\.0/g, " 3.10.0", 0, "the node", /should have 3\.1\.0\.27, but it has 3\.10\.0/],
  ["passed", "loaded /usr/lib/libsolver_kernels.so.3\npassed", 0, "the node", /kernels.* outside/],
  ["0123456789", "9876543210", 0, "the node", /outside the generation/],
  [/.*libparser.*/, "", 0, "the node", /did not load libparser/],
])("with %s as %j and exit code %d, the verdict is: %s", (from, to, code, verdict, detail) => {
  const outcome = judgeLibrary(expected, code, sound.replace(from, to));
  const blamed = outcome.isNodesFault ? "the node" : "the GPU";
  expect(outcome.status === "failed" ? blamed : outcome.status).toBe(verdict);
  expect(outcome.detail).toMatch(detail);
});
