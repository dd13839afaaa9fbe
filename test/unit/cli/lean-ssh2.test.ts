import { execFileSync } from "node:child_process";
import path from "node:path";

test("ssh2 loads with no server and no HTTP, and has all that gpunode uses", () => {
  const program = `require("./dist/cli/start/lean-ssh2").dropUnusedSsh2();
    const { BaseAgent, Client, createAgent, utils } = require("ssh2");
    console.log(Object.keys(require.cache).filter((it) => /ssh2.lib.(server|http)/.test(it)).length);
    console.log([BaseAgent, Client, createAgent, utils.parseKey].every((it) => typeof it === "function"));`;
  const cwd = path.resolve(__dirname, "../../..");
  expect(execFileSync(process.execPath, ["-e", program], { cwd, encoding: "utf8" })).toBe("0\ntrue\n");
});
