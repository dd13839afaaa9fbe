// The linker's arguments on a node with no patchelf. test/slow/classic.test.ts has a real linker take them.
import { execFileSync } from "node:child_process";
import path from "node:path";

const script = path.join(__dirname, "../../../recipes/build/link-with-rpath.sh");
const [out, tree] = ["/opt/gpunode/scratch/out", "/opt/gpunode/scratch/source/app-1.0"];
const built = "/opt/gpunode/generations/built-in";

function link(...args: string[]): string[] {
  const env = { PATH: process.env.PATH, OUT: out, CUDA_HOME: `${built}/cuda` };
  return execFileSync("sh", [script, "echo", tree, ...args], { env, encoding: "utf8" })
    .trim()
    .split(" ");
}

/** The folders that a file installed in `folder` of an app searches, in order. */
function searched(folder: string, ...args: string[]): string[] {
  const rpath = link("-o", "file", ...args).at(-1) ?? "";
  return rpath.split(":").map((it) => path.resolve(it.replace("$ORIGIN", `/new/apps/app/${folder}`)));
}

test.each(["", "bin", "src/nnet3bin", "build/examples/mnist", "tools/openfst/lib/fst"])(
  "a file in '%s' finds the libraries of whichever generation it is put in",
  (folder) => {
    const found = searched(folder, "-rpath", `${out}/src/lib:${tree}/own`, `--rpath=${built}/cuda/extras`);
    expect(found).toEqual(
      expect.arrayContaining([
        ...["/new/cuda/lib64", "/new/openblas/lib", "/new/cuda/extras"],
        ...["/new/apps/app/lib", "/new/apps/app/src/lib", "/new/apps/app/own"],
      ]),
    );
    expect(found.filter((it) => it.startsWith("/opt/gpunode"))).toEqual([]);
    // An entry for a deeper file leads out of the generation, so it must come after the right one.
    const earlier = found.slice(0, found.indexOf("/new/cuda/lib64"));
    expect(earlier.filter((it) => !it.startsWith("/new/"))).toEqual([]);
  },
);

test("the build's other folders come last, and the driver's stubs are dropped", () => {
  const found = searched("bin", `-rpath=${built}/cuda/lib64/stubs`, "-rpath=/opt/mpi/lib");
  expect(found.at(-1)).toBe("/opt/mpi/lib");
  expect(found.join()).not.toContain("stubs");
});

test("all else is passed on in order, and RPATH beats the build's wish for RUNPATH", () => {
  const args = ["--enable-new-dtags", "-o", "file", "-rpath-link", "/x", "*.o"];
  expect(link(...args).slice(0, -1)).toEqual([...args, "--disable-new-dtags", "-rpath"]);
  expect(link("-v")).toEqual(["-v"]);
});
