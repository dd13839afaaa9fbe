// A node's `commands:`, through the gpunode command and in a Pulumi program. Each test goes on from the last.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { writeProject } from "../../engine/project";
import { type Lab, startLab } from "../lab";
import { Checkout } from "../lab/checkout";
import { describeLab } from "../lab/jest";
import { pulumiEnvironment, startPulumi } from "../pulumi";
import { recorded, recordedCommands } from "../released/recorded";

describeLab("site commands", () => {
  let lab: Lab;
  let mine: Checkout;
  const state = ".pulumi/stacks/gpunode/fleet.json";
  const commands = {
    version: 'nvcc -V | grep -o "release [0-9.]*" >>ran',
    whom: `[[ -n $BASH ]] && id -un >>ran\necho "it's $((1 + 1))" >>ran; echo printed-$((6 * 7))`,
  };
  const fleet = (node: object, cuda = 12.4) =>
    lab.writeFleet({ defaults: { cuda, cudnn: "none", openblas: "none" }, nodes: { node1: node } });
  /** What the commands have written since the last call. */
  const ran = async () => (await lab.node("node1").root("cat /home/admin/ran; rm -f /home/admin/ran")).stdout;
  const logins = () =>
    fs.readFileSync(lab.node("node1").path("/var/log/sshd.log"), "utf8").split("Accepted ").length - 1;
  const pulumi = (dir: string, ...args: string[]) =>
    startPulumi([...args, "--stack", "fleet"], dir, pulumiEnvironment(lab.env)).ended;
  const up = ["up", "--yes", "--skip-preview"];

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1" }] });
    mine = new Checkout(lab);
  });
  afterAll(() => lab?.stop());

  test("run in order over the run's one login, in its shell, with the new CUDA on PATH", async () => {
    fleet({ commands });
    const before = logins();
    expect(await mine.run("up", "--yes")).toMatchObject({ code: 0, nodes: [{ status: "verified" }] });
    expect(logins() - before).toBe(1);
    expect(await ran()).toBe("release 12.4\nadmin\nit's 2\n");
    expect(mine.read(state)).not.toMatch(/ciphertext|printed-42/);
  });

  test("are not run again by the command or by plain pulumi", async () => {
    expect(await mine.run("up")).toMatchObject({ code: 0, nodes: [{ status: "unchanged" }] });
    writeProject(lab.dir);
    expect(await pulumi(lab.dir, ...up)).toMatchObject({
      output: expect.stringMatching(/Resources:\s+6 unchanged/),
    });
    expect(await ran()).toBe("");
  });

  test("one that fails stops those after it, and only those run the next time", async () => {
    const more = { flaky: "echo no licence server >&2; test -e ready", last: "echo last >>ran" };
    fleet({ commands: { ...commands, early: "echo early >>ran", ...more } });
    expect(await mine.run("up", "--yes")).toMatchObject({
      code: 1,
      nodes: [
        {
          status: "failed",
          message: expect.stringMatching(/flaky failed with exit code 1\.\s+\| no licence/),
        },
      ],
    });
    expect(await ran()).toBe("early\n");
    await lab.node("node1").root("touch /home/admin/ready");
    expect(await mine.run("up", "--yes")).toMatchObject({ code: 0, nodes: [{ status: "changed" }] });
    expect(await ran()).toBe("last\n");
  });

  test("one that is renamed and then fails leaves a state that works, and no file behind", async () => {
    const rest = { last: "echo last >>ran" };
    fleet({ commands: { ...commands, renamed: "false", ...rest } });
    fs.mkdirSync(path.join(lab.dir, "scratch"));
    const env = { TMPDIR: "scratch", XDG_CACHE_HOME: "/dev/null/unwritable" };
    const failed = await lab.gpunode(["up", "--yes"], { env });
    expect(failed).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("renamed failed with exit code 1"),
    });
    expect(failed.stderr).not.toMatch(/Pulumi|integrity|Unhandled/);
    fleet({ commands: { ...commands, renamed: "echo renamed >>ran", ...rest } });
    expect(await pulumi(lab.dir, "preview")).toMatchObject({ code: 0 });
    expect(await lab.gpunode(["up", "--yes"], { env })).toMatchObject({ code: 0 });
    expect(await ran()).toBe("renamed\n");
    expect(fs.readdirSync(path.join(lab.dir, "scratch"))).toEqual([]);
  });

  test("one that Ctrl-C leaves goes on to its end, and the next run waits for that", async () => {
    const slow = "echo start >>ran; until [ -e go ]; do echo tick; sleep 0.1; done; echo end >>ran";
    fleet({
      commands: { slow, daemon: "(until [ -e stop ]; do echo tick; sleep 0.1; done; echo daemon >>ran) &" },
    });
    const inHome = (file: string) => path.join(lab.node("node1").path("/home/admin"), file);
    const start = () => spawn("gpunode", ["up", "--yes"], { cwd: lab.dir, env: lab.env });
    const first = start();
    while (!fs.existsSync(inHome("ran"))) await sleep(50);
    first.kill("SIGINT");
    expect(await once(first, "exit")).toEqual([130, null]);
    const second = start();
    let said = "";
    second.stderr.on("data", (text) => (said += text));
    while (second.exitCode === null && !said.includes("wait for the site command of an earlier run"))
      await sleep(50);
    fs.writeFileSync(inHome("go"), "");
    expect(await once(second, "exit")).toEqual([0, null]);
    expect(await ran()).toBe("start\nend\nstart\nend\n");
    fs.writeFileSync(inHome("stop"), "");
    while (!fs.existsSync(inHome("ran"))) await sleep(50);
    expect(await ran()).toBe("daemon\n");
  });

  test("never run on a held node, and run again on a new generation", async () => {
    fleet({ commands: { version: "echo edited >>ran" }, hold: "thesis" });
    expect(await pulumi(lab.dir, ...up)).toMatchObject({ code: 0 });
    expect(await ran()).toBe("");
    fleet({ commands }, 12.8);
    const before = logins();
    expect(await pulumi(lab.dir, ...up)).toMatchObject({ code: 0 });
    expect(logins() - before).toBe(1);
    expect(await ran()).toBe("release 12.8\nadmin\nit's 2\n");
  });

  test("are resources of @pulumi/command in a program of one's own, and store no key", async () => {
    const own = mine.clone("own");
    writeProject(own.dir);
    own.write("index.cjs", 'new (require("gpunode").GpuFleet)("lab", { file: "fleet.yaml" });');
    await pulumi(own.dir, "stack", "init");
    const before = logins();
    expect(await pulumi(own.dir, ...up)).toMatchObject({ code: 0 });
    expect(logins() - before).toBe(1);
    expect(await ran()).toBe("release 12.8\nadmin\nit's 2\n");
    expect(own.read(state)).toMatch(/command:local:Command::lab-node1\/whom[^]*"stdout": "printed-42"/);
    expect(own.read(state)).not.toMatch(/ciphertext|PRIVATE KEY/);
    expect(await pulumi(own.dir, ...up, "--expect-no-changes")).toMatchObject({ code: 0 });
    expect(await ran()).toBe("");
  });

  test("that the released gpunode ran are not run again, and their key leaves the state", async () => {
    fleet({ commands: { ...recordedCommands.commands, third: "echo third >>ran" } }, 12.8);
    const old = mine.clone("old");
    const generation = fs
      .readlinkSync(`${lab.node("node1").path("/opt/gpunode")}/current`)
      .split("/")
      .at(-1);
    const text = fs.readFileSync(recorded("state-with-commands.json"), "utf8");
    expect(text).toMatch(/command:remote:Command[^]*ciphertext/);
    fs.mkdirSync(path.dirname(path.join(old.dir, state)), { recursive: true });
    old.write(".pulumi/meta.yaml", "version: 1\n");
    old.write(state, text.replace(/cuda-12\.4\.1-\w+/g, String(generation)));
    old.write("Pulumi.fleet.yaml", `encryptionsalt: ${/"salt": "(.*)"/.exec(text)?.[1]}\n`);

    expect(await old.run("plan")).toMatchObject({ nodes: [{ commands: ["third"] }] });
    const env = { PULUMI_CONFIG_PASSPHRASE: recordedCommands.passphrase };
    expect(await lab.gpunode(["up", "--yes"], { cwd: old.dir, env })).toMatchObject({ code: 0 });
    expect(await ran()).toBe("third\n");
    expect(old.read(state)).not.toMatch(/command:remote|providers:command|ciphertext/);
  });
});
