// Functions of the nodes' scripts that read what other programs wrote, run by sh on files of our own.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { causesOfFailure } from "../../../diagnose/explain/explain";
import { readAsset } from "../../../system/script";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "gpunode-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

function definitionOf(name: string, script: string): string {
  return new RegExp(`^${name}\\(\\) \\{\\n[^]*?^\\}`, "m").exec(readAsset(script))[0];
}

/** Runs `command` after the script's definition of the function that it starts with. */
function call(script: string, command: string, files: Record<string, string>, before = "") {
  const definition = definitionOf(command.split(" ")[0], script);
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), text);
  const base = 'WORK=.; say() { echo "$*"; }; die() { echo "$1"; exit 1; }';
  return spawnSync("sh", ["-c", [base, before, definition, command].join("\n")], {
    cwd: folder,
    encoding: "utf8",
  });
}

test.each(["Remv", "Purg"])("%s in a dry run is a removal", (verb) => {
  const files = { simulation: `${verb} tool [1.0]\nInst other (2 stable [all])\n` };
  const guard = "platform/apt/install/guard.sh";
  expect(call(guard, "guard_transaction driver", files, definitionOf("in_simulation", guard))).toMatchObject({
    status: 1,
    stdout: "apt would remove packages to make room: tool.\n",
  });
  expect(call(guard, "in_simulation Remv", files).stdout).toBe("tool 1.0 -\n");
});

test("a long complaint of apt's keeps its error, and the package that no source has", () => {
  const simulation = [
    ...Array.from(
      { length: 20 },
      (_, i) => ` lib${i} : Depends: nvidia-alternative but it is not going to be installed`,
    ),
    "           PreDepends: nvidia-installer-cleanup but it is not installable",
    "E: Unable to correct problems, you have held broken packages.",
  ].join("\n");
  const { stdout } = call("platform/apt/driver/transaction.sh", "apt_complaints", { simulation });
  expect(stdout.trim().split("\n")).toHaveLength(12);
  expect(stdout).toContain("\nE: ");
  expect(causesOfFailure(stdout)).toMatchObject([{ fix: expect.stringContaining("`contrib`") }]);
});
