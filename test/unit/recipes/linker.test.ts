import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { loadScript } from "../../../system/script";

const dir = fs.mkdtempSync(path.join(os.tmpdir(), "linker-"));
beforeAll(() => {
  fs.writeFileSync(`${dir}/ld`, loadScript("recipes/choices/linker.sh"), { mode: 0o755 });
  fs.writeFileSync(`${dir}/a.c`, "int main() { return 0; }");
});
afterAll(() => fs.rmSync(dir, { recursive: true }));

test.each([
  ["", "/ours", "/ours"],
  ["-Wl,-rpath,/mine", "/ours", "/mine:/ours"],
  ["-Wl,-rpath,/mine", "", "/mine"],
  // As CMake links what it will install.
  ["-Wl,-rpath,/build:", "/ours", "/ours:/build:"],
])("gcc %s with LD_RUN_PATH=%s gives the program %s", (flag, LD_RUN_PATH, expected) => {
  const env = { PATH: `${dir}:${process.env.PATH}`, LD_RUN_PATH, LC_ALL: "C" };
  const listing = execFileSync("sh", ["-c", `gcc a.c ${flag} && readelf -d a.out`], { cwd: dir, env });
  expect(/R(?:UN)?PATH.*\[(.*)\]/.exec(String(listing))?.[1]).toBe(expected);
});
