import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

test("a write that is cut short leaves the old file, and nothing beside it", () => {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "replace-"));
  const file = path.join(dir, "report");
  fs.writeFileSync(file, "old", { mode: 0o640 });
  const source = path.join(__dirname, "../../dist/system/replace-file");
  const write = (bytes: number) =>
    spawnSync("sh", [
      "-c",
      `ulimit -f 2; trap '' XFSZ; exec "$@"`,
      "sh",
      process.execPath,
      "-e",
      `require(process.argv[1]).replaceFile(process.argv[2], "x".repeat(${bytes}))`,
      source,
      file,
    ]);
  expect(String(write(5000).stderr)).toContain("EFBIG");
  expect([fs.readdirSync(dir), fs.readFileSync(file, "utf8")]).toEqual([["report"], "old"]);
  expect(write(3).status).toBe(0);
  expect([fs.readFileSync(file, "utf8"), fs.statSync(file).mode & 0o777]).toEqual(["xxx", 0o640]);
  fs.rmSync(dir, { recursive: true });
});
