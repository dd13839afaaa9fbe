// What SIGKILL of the engine can leave in a local state, going by its system calls. The real engine runs next.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { labEngine } from "../lab/engine";
import { describeLab } from "../lab/jest";
import { projectRoot } from "../lab/operator";
import { run } from "../lab/processes";

const program = `const { openStack, upAfterAnyKill } = require("${projectRoot}/dist/engine/run/workspace");
const { findEngine } = require("${projectRoot}/dist/engine/install/find-engine");
const { repairState } = require("${projectRoot}/dist/engine/state/repair");
const options = { fleet: { file: process.argv[1] + "/fleet.yaml" } };
const program = async () => {
  require("fs").writeFileSync(process.argv[1] + "/running", "");
  while (require("fs").existsSync(process.argv[1] + "/stall")) await new Promise((go) => setTimeout(go, 50));
  return { ran: Date.now() };
};
findEngine()
  .then((engine) => (repairState(options), openStack(options, engine)))
  .then((stack) => upAfterAnyKill(stack, options, { program }))
  .catch((error) => (console.error(error.message), process.exit(1)));`;

describeLab("a killed engine", () => {
  let folder: string;
  let env: NodeJS.ProcessEnv;
  const up = () => run([process.execPath, "-e", program, folder], { env });
  const state = (...parts: string[]) => path.join(folder, ".pulumi", ...parts);
  const lock = (name: string) => state("locks/organization/gpunode/fleet", name);
  const put = (file: string, text = "") => {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  };
  const holder = (pid: number, timestamp = new Date(), hostname = os.hostname()) =>
    JSON.stringify({ pid, username: "someone", hostname, timestamp });
  const noProcess = 2 ** 22 + 1;
  const passed = { code: 0, stdout: "", stderr: "" };

  beforeEach(async () => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "gpunode-killed-"));
    const PATH = `${process.env.PATH}:${await labEngine()}`;
    env = { ...process.env, PATH, PULUMI_HOME: `${folder}/home`, XDG_CACHE_HOME: `${folder}/cache` };
  });
  afterEach(() => fs.rmSync(folder, { recursive: true }));

  test("while it created the Pulumi stack", async () => {
    put(state("meta.yaml"), "version: 1\n");
    put(lock("a.json"), holder(noProcess));
    put(path.join(folder, "Pulumi.fleet.yaml"));
    expect(await up()).toEqual(passed);
  });

  test("between opening a file and writing it", async () => {
    expect(await up()).toEqual(passed);
    for (const file of [lock("a.json.1.tmp"), lock("a.json.attrs"), state("stacks/gpunode/fleet.json.attrs")])
      put(file);
    put(lock("b.json.2.tmp"), holder(noProcess));
    expect(await up()).toEqual(passed);
  });

  test("whose process number another program now has", async () => {
    put(state("meta.yaml"), "version: 1\n");
    put(lock("a.json"), holder(process.pid, new Date(Date.now() - 86_400_000)));
    expect(await up()).toEqual(passed);
  });

  test("is not assumed of a live run, or of one on another machine", async () => {
    put(path.join(folder, "stall"));
    const first = up();
    while (!fs.existsSync(path.join(folder, "running"))) await new Promise((go) => setTimeout(go, 50));
    const held = fs.readdirSync(lock(""));
    expect(await up()).toMatchObject({ code: 1, stderr: expect.stringContaining("is in use by") });
    expect(fs.readdirSync(lock(""))).toEqual(held);
    fs.rmSync(path.join(folder, "stall"));
    expect(await first).toEqual(passed);

    put(lock("a.json"), holder(noProcess, new Date(), "elsewhere"));
    expect((await up()).stderr).toContain("in use by someone@elsewhere");
    expect(fs.existsSync(lock("a.json"))).toBe(true);
  });
});
