import { spawnSync } from "node:child_process";
import { createReadStream } from "node:fs";
import { PassThrough } from "node:stream";
import fc from "fast-check";
import { Pool } from "../../../ssh/pool";
import { buildRequest, MarkReader } from "../../../ssh/protocol";
import { tailLine } from "../../../system/sanitise";

const local = new Pool().get({ host: "local" });
const text = fc
  .array(
    fc.oneof(fc.constantFrom(..."'\"\\$`!\n\r\t *;{}%-#~"), fc.string({ unit: "grapheme", maxLength: 2 })),
  )
  .map((parts) => parts.join(""));

test("arguments, variables and input arrive as they are", async () => {
  await fc.assert(
    fc.asyncProperty(text, text, text, async (arg, value, input) => {
      const options = { args: [arg, ""], env: { VALUE: value }, stdin: Buffer.from(input) };
      const result = await local.run('printf %s "$#$1"; cat; printf %s "$VALUE" >&2; exit 7', options);
      expect(result).toEqual({ code: 7, stdout: `2${arg}${input}`, stderr: value });
    }),
    { seed: 22, numRuns: 40 },
  );
});

test.each([
  ["", 0],
  ["set -e; false; echo no", 1],
  ["trap 'exit 5' EXIT", 5],
  ["exec >/dev/null 2>&1; exit 4", 4],
  ["exec cat", 0],
  ["kill -9 $$", 137],
  ["sleep 5 &", 0],
])("%j ends with %d and prints nothing", async (script, code) => {
  expect(await local.run(script, { timeoutMs: 4000 })).toEqual({ code, stdout: "", stderr: "" });
});

test("a script may be larger than a command line", async () => {
  const result = await local.run(`${"# it's a comment\n".repeat(30_000)}cat`, { stdin: Buffer.from("rest") });
  expect(result.stdout).toBe("rest");
});

test("lines come while the input is still open", async () => {
  const stdin = new PassThrough();
  const lines: string[] = [];
  const onLine = (line: string) => lines.push(line) === 1 && stdin.end("b\n\nlast");
  await local.run("echo a; cat", { stdin, onLine });
  expect(lines).toEqual(["a", "b", "", "last"]);
});

test("input that fails is not taken for its end", async () => {
  await expect(local.run("cat", { stdin: createReadStream("/no/such/file") })).rejects.toThrow(/ENOENT/);
});

test("the environment is inherited, but for gpunode's passwords", async () => {
  Object.assign(process.env, { INHERITED: "yes", GPUNODE_PASSWORD: "secret" });
  const { stdout } = await local.run('echo "$INHERITED/$GPUNODE_PASSWORD"');
  delete process.env.GPUNODE_PASSWORD;
  expect(stdout).toBe("yes/\n");
});

test.each([
  ["timeout", "sleep 30", { timeoutMs: 100 }],
  ["output", "yes 0123456789012345678901234567890123456789", {}],
  ["config", "true", { env: { "A;B": "" } }],
  ["config", "true", { args: ["\0"] }],
])("fails as %s: %s %j", async (kind, script, options) => {
  await expect(local.run(script, options)).rejects.toMatchObject({ kind });
});

test("disconnect ends a run as lost", async () => {
  const run = local.run("echo started; sleep 30", { onLine: () => local.disconnect() });
  await expect(run).rejects.toMatchObject({ kind: "lost" });
});

test("no part of a script that was cut short runs", () => {
  const payload = buildRequest("echo ran\necho 'more'", {}).payload.toString();
  const output = (length: number) => spawnSync("sh", ["-c", payload.slice(0, length)]).stdout.toString();
  for (let length = payload.indexOf("eval"); length < payload.length; length++)
    expect(output(length)).toBe("");
  expect(output(payload.length)).toContain("ran\nmore\n");
});

test("marks are found wherever chunks end", () => {
  const noise = fc.array(fc.constantFrom("t", "tok", "token", "\n", ";", "é")).map((it) => it.join(""));
  fc.assert(
    fc.property(noise, noise, fc.integer({ min: 1, max: 9 }), (before, inside, size) => {
      let seen = "";
      const reader = new MarkReader(
        "token",
        (it) => (seen += it),
        (mark) => (seen += `<${mark}>`),
      );
      const stream = `${before}token:begin;${inside}token:end 255;`;
      for (let at = 0; at < stream.length; at += size) reader.push(stream.slice(at, at + size));
      expect(seen).toBe(`${before}<begin>${inside}<end 255>`);
    }),
    { seed: 22 },
  );
});

test("a node's words cannot steer the terminal", () => {
  expect(tailLine("\x1b[2Ja\x07\x9b\u202e\r\n b")).toBe("a b");
});
