import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { loadScript } from "../../../system/script";

const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "own-app-"));
afterAll(() => fs.rmSync(cwd, { recursive: true }));

test("what an earlier build left in a folder is made again, and an object with no source is kept", () => {
  const sh = (...args: string[]) => String(execFileSync("sh", ["-ec", ...args], { cwd }));
  fs.writeFileSync(`${cwd}/Makefile`, "all: linked direct\nlinked: linked.o vendor.o\ndirect: direct.c\n");
  const sources = (word: string) =>
    `echo 'int puts(const char *); int main() { puts("${word}"); }' | tee linked.c >direct.c`;
  sh(`echo 'int vendor;' >vendor.c; ${sources("old")}; make; rm vendor.c; ${sources("new")}; touch -d @0 *`);
  fs.writeFileSync(`${cwd}/commands`, "make -s; ./linked; ./direct");
  expect(sh(`export FILES="$PWD"\n${loadScript("recipes/apps/own/build.sh")}`)).toBe("new\nnew\n");
});
