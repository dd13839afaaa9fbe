import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { loadScript } from "../../../system/script";

test.each([
  ["nvinfer", "lacks", false],
  ["nvinfer", "has", true],
  ["nccl", "lacks", true],
])("an app loads the node's lib%s, which its generation %s. It is refused: %s", (name, state, isRefused) => {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "nodes-copy-"));
  try {
    const build = `mkdir -p generation/cuda/lib64 app node && echo 'int main() {}' >main.c
      gcc -shared -fPIC -o node/lib${name}.so main.c
      gcc -o app/program main.c -Lnode -Wl,--no-as-needed,-rpath,"$PWD/node" -l${name}`;
    execFileSync("sh", ["-ec", build], { cwd });
    if (state === "has") fs.writeFileSync(`${cwd}/generation/cuda/lib64/lib${name}.so`, "");
    const script = loadScript("recipes/apps/check-binaries.sh");
    const { status, stdout, stderr } = spawnSync(
      "sh",
      ["-c", script, "sh", `${cwd}/generation`, `${cwd}/app`, "no"],
      {
        cwd,
        encoding: "utf8",
      },
    );
    expect([status !== 0, (stdout + stderr).includes("outside the generation")]).toEqual([
      isRefused,
      isRefused,
    ]);
  } finally {
    fs.rmSync(cwd, { recursive: true });
  }
});
