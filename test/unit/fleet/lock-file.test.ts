import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { emptyLock, type Lock, type LockSection } from "../../../fleet/lock";
import { lockDigest, readLock, writeLock } from "../../../fleet/lock/file";
import { sha256Of } from "../../../system/digest";

const dir = fs.mkdtempSync(path.join(os.tmpdir(), "lock-"));
const file = path.join(dir, "fleet.lock");
afterAll(() => fs.rmSync(dir, { recursive: true }));

const entry = (wish: string, version = "12.10"): NonNullable<LockSection["cuda"]>[number] => ({
  wish,
  pin: {
    from: "repository",
    version,
    packages: ["cuda-nvcc", "cuda-cccl"].map((name) => ({
      name,
      version: `1:${version}-1`,
      sha256: "1".repeat(64),
      size: 1,
      installedSize: 2,
    })),
  },
});
const lockOf = (targets: Lock["targets"]): Lock => ({ format: 2, targets });

function textOf(lock: Lock): string {
  writeLock(file, lock);
  return fs.readFileSync(file, "utf8");
}

test("a missing file is an empty lock", () => {
  expect(readLock(path.join(dir, "none.lock"))).toEqual(emptyLock());
});

test("what is written is read back the same", () => {
  const property = fc.property(
    fc.string({ unit: "grapheme" }),
    fc.stringMatching(/^\d{1,3}(\.\d{1,2})?$/),
    (wish, version) => {
      const lock = lockOf({ "debian12 x86_64 sm_86": { cuda: [entry(wish, version)] } });
      writeLock(file, lock);
      expect(readLock(file)).toEqual(lock);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 40 });
  expect(fs.readdirSync(dir)).toEqual(["fleet.lock"]);
});

test("the text does not depend on the order of targets and requests, and has a line for each package", () => {
  const [x, y] = [entry("x"), entry("y")];
  const text = textOf(lockOf({ b: { cuda: [y, x] }, a: { cuda: [x] } }));
  expect(textOf(lockOf({ a: { cuda: [x] }, b: { cuda: [x, y] } }))).toBe(text);
  expect(text.match(/^ +- \{ name: cuda-\w+, .*installedSize: 2 \}$/gm)).toHaveLength(6);
});

test.each<[string, (text: string) => string]>([
  [":7  `wish` is not as gpunode writes it", (it) => it.replace("wish: x", "wish: 12.10")],
  [":3  A newer gpunode", (it) => it.replace("format: 2", "format: 3")],
  [":4  A merge conflict", (it) => it.replace("targets:", "<<<<<<< HEAD\ntargets:")],
  [":1  The lock file is empty", () => ""],
  [":1  The file is not as gpunode writes it", () => "hello"],
])("explains %s", (expected, damage) => {
  fs.writeFileSync(file, damage(textOf(lockOf({ a: { cuda: [entry("x")] } }))));
  expect(() => readLock(file)).toThrow(`fleet.lock${expected}`);
});

test("a lock that could not be read back does not replace the old one", () => {
  const before = textOf(emptyLock());
  expect(() => writeLock(file, lockOf({ a: { cuda: [entry("x", "not a version")] } }))).toThrow();
  expect(fs.readFileSync(file, "utf8")).toBe(before);
});

test("a folder that is not there is explained", () => {
  expect(() => writeLock(path.join(dir, "no/fleet.lock"), emptyLock())).toThrow("cannot be written (ENOENT)");
});

test("a lock in format 1 has the digest of its file, and is written in format 2 with no other change", () => {
  const released = fs.readFileSync(path.join(__dirname, "format-1.lock"), "utf8");
  fs.writeFileSync(file, released);
  const lock = readLock(file);
  expect(lockDigest(lock)).toBe(sha256Of(released).slice(0, 12));
  const rewritten = released.replace("format: 1", "format: 2");
  expect([textOf(lock), textOf({ ...lock, moves: {} })]).toEqual([rewritten, rewritten]);

  const moves = { gpu01: { from: "cuda-12.4.1-a", to: "cuda-12.8.1-b" } };
  expect(textOf({ ...lock, moves })).toMatch(/^format: 2$/m);
  expect(readLock(file)).toEqual({ ...lock, format: 2, moves });
  expect(textOf({ ...readLock(file), moves: undefined })).toBe(rewritten);
});
