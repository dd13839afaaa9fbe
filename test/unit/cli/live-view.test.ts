// Runs the built progress view on a real terminal.
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { Progress } from "../../../cli/print/progress";
import { testUnless } from "../../describe-unless";
import { needsLinux } from "../../programs";
import { until } from "../../until";

test("250 nodes that each do something else fit a small screen", () => {
  const names = Array.from({ length: 250 }, (_, it) => `gpu${it}`);
  const progress = new Progress("Changing", names);
  for (const name of names.slice(1)) progress.onProgress(name, `${name} ${"long\n".repeat(40)}`);
  progress.onState("gpu1", "failed");
  const lines = progress.frame(70, 10).split("\n");
  expect(lines[0]).toMatch(/ Changing 250 nodes: 1 failed, 1 waiting, 248 working$/);
  expect([lines.length, lines.at(-1)]).toEqual([9, "  and 241 other steps"]);
  expect(lines.filter((it) => it.length >= 70)).toEqual([]);
});

/** The text that is left on a terminal after this output. */
function screenAfter(output: string): string {
  const lines: string[][] = [];
  let [row, column] = [0, 0];
  // eslint-disable-next-line no-control-regex
  for (const [text, count, order] of output.matchAll(/\x1b\[([\d?;]*)([A-Za-z])|[^]/g)) {
    const line = (lines[row] ??= []);
    const distance = Number(count) || 1;
    if (order === "A") row -= distance;
    else if (order === "B" || text === "\n") row += distance;
    else if (order === "G" || text === "\r") column = distance - 1;
    else if (order === "K") line.length = count === "2" ? 0 : Math.min(column, line.length);
    else if (!order) line[column++] = text;
  }
  return Array.from(lines, (it = []) => it.join("").trimEnd())
    .join("\n")
    .trim();
}

/** Runs `work` under the view. */
function onTerminal(work: string) {
  const program = `
    const { withProgress } = require("./cli/print/progress");
    const output = require("./cli/print/output").createOutput({});
    const prompter = require("./cli/session").terminalPrompter();
    const { setTimeout: sleep } = require("node:timers/promises");
    require("./system/interrupt").watchSignals();
    process.on("uncaughtException", (error) => process.exit(require("./cli/print/failure").report(error)));
    const phase = { title: "Changing", nodes: [{ name: "n1" }, { name: "n2" }], keepsLog: true };
    withProgress(output, phase, async ({ onProgress }) => {
      for (const name of ["n1", "n2"]) onProgress(name, "in\\x1b[2Jstall\\x1b]0;title\\x07");
      ${work}
    });`;
  const child = spawn("script", ["-qec", 'stty cols 60 rows 10; exec "$NODE" -e "$PROGRAM"', "/dev/null"], {
    cwd: path.join(__dirname, "../../../dist"),
    env: { PATH: process.env.PATH, TERM: "xterm", NODE: process.execPath, PROGRAM: program },
  });
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
  const closed = once(child, "close");
  const screen = () => screenAfter(output);
  return {
    screen,
    type: (keys: string) => child.stdin.write(keys),
    shows: (text: RegExp) =>
      until(
        () => text.test(screen()),
        () => `${text} in ${screen()}`,
        60_000,
      ),
    ended: async () => ({ code: (await closed)[0], output, screen: screen() }),
  };
}

const view = /^0:\d\d Changing 2 nodes: 2 working\n {2}0:\d\d {2}n\[1-2\] {2}install$/;

testUnless(needsLinux)("a prompt has the screen to itself, and a node's text stays text", async () => {
  const terminal = onTerminal(`
    await require("node:events").once(process.stdin.setRawMode(true), "data");
    console.error("Touch your key.");
    await sleep(500);
    output.note(String((await prompter.secret("Password:")).length));`);
  await terminal.shows(view);
  terminal.type("k");
  await terminal.shows(/Password:/);
  await new Promise((resolve) => setTimeout(resolve, 600));
  expect(terminal.screen()).not.toContain("Changing");
  terminal.type("hunter2\r");
  const { code, output, screen } = await terminal.ended();
  expect(screen).toMatch(/^Touch your key\.\n. Password:\n7\n0:\d\d {2}n\[1-2\]: install$/);
  expect(output).not.toMatch(/hunter2|\[2J|title/);
  expect(code).toBe(0);
});

testUnless(needsLinux)("Ctrl-C's message replaces the view", async () => {
  const terminal = onTerminal("await sleep(60_000);");
  await terminal.shows(view);
  terminal.type("\x03");
  expect(await terminal.ended()).toMatchObject({ code: 130, screen: "Interrupted. No node was changed." });
});
