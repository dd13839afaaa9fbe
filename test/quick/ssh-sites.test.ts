// The ways in that sites have, through the gpunode command.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { sshAtHome } from "../lab/ssh-at-home";
import { until } from "../until";

const names = ["gate", "node1", "node2"];
const AUDIT = ["audit", "--json"];

describeLab("a site's own way to log in", () => {
  let lab: Lab;
  let changes = 0;
  const file = (name: string) => path.join(lab.dir, name);
  const keygen = (...args: string[]) => execFileSync("ssh-keygen", ["-q", ...args], { cwd: lab.dir });
  const sshdLog = (name: string) => fs.readFileSync(lab.node(name).path("/var/log/sshd.log"), "utf8");
  const logins = (name: string) => sshdLog(name).match(/Accepted .*/g) ?? [];

  /** Each site asks for a change, so that `up` has work. */
  function site(config: string, nodes: Record<string, object> = { node1: {} }, more: object = {}): void {
    const addresses = names.map((name) => `Host ${name}\nHostName ${lab.node(name).address}\n`);
    fs.writeFileSync(file("site_config"), `${config}\n${addresses.join("")}`);
    const defaults = { cuda: "12.4", cudnn: "none", openblas: "none", libraryPath: changes++ % 2 === 0 };
    lab.writeFleet({ sshConfig: "./site_config", defaults, nodes, ...more });
  }

  /** The lines that each node's sshd logged for logins meanwhile. */
  async function loginsDuring(work: () => Promise<unknown>): Promise<Record<string, string[]>> {
    const before = names.map((name) => logins(name).length);
    await work();
    return Object.fromEntries(names.map((name, i) => [name, logins(name).slice(before[i])]));
  }

  async function upAndAudit(env: NodeJS.ProcessEnv = {}): Promise<void> {
    const up = await lab.gpunode(["up", "--yes"], { env });
    expect(up).toMatchObject({ code: 0, stdout: expect.stringContaining("node1: verified") });
    const audit = await lab.gpunode(AUDIT, { env });
    expect([audit.code, JSON.parse(audit.stdout).nodes[0].status]).toEqual([0, "clean"]);
  }

  /** Runs an audit on a terminal, and types each answer once its question has appeared. */
  async function auditAtTerminal(dialogue: [question: RegExp, answer: string][]): Promise<string> {
    const child = spawn("script", ["-qec", "stty cols 300; gpunode audit; echo exit $?", "/dev/null"], {
      cwd: lab.dir,
      env: lab.env,
    });
    const closed = once(child, "close");
    let shown = "";
    child.stdout.on("data", (chunk: Buffer) => (shown += chunk.toString()));
    for (const [question, answer] of dialogue) {
      await until(
        () => question.test(shown),
        () => `${question} in ${shown}`,
        60_000,
      );
      shown = "";
      child.stdin.write(`${answer}\r`);
    }
    await closed;
    return shown;
  }

  const withKey = () => `Host *\nIdentityFile ${file("key")}\nUser admin`;
  const byCertificate = () =>
    `Host node*\nProxyJump admin@gate\nHost *\nPort 2200\nUserKnownHostsFile ${file("authority_hosts")}`;

  beforeAll(async () => {
    lab = await startLab({ nodes: names.map((name) => ({ name })) });
    for (const name of ["authority", "signed"]) keygen("-t", "ed25519", "-N", "", "-f", name);
    keygen("-s", "authority", "-I", "operator", "-n", "admin", "signed.pub");
    const authority = fs.readFileSync(file("authority.pub"), "utf8");
    fs.writeFileSync(file("authority_hosts"), `@cert-authority * ${authority}`);
    const script = fs.readFileSync(path.join(__dirname, "ssh-sites.sh"), "utf8");
    for (const node of names.map(lab.node)) {
      fs.copyFileSync(node.path("/etc/ssh/ssh_host_ed25519_key.pub"), file("host.pub"));
      keygen("-s", "authority", "-I", node.name, "-h", "-n", node.address, "host.pub");
      const certificate = fs.readFileSync(file("host-cert.pub"), "utf8");
      expect(await node.root(script, [authority, certificate])).toMatchObject({ code: 0 });
    }
  });
  afterAll(() => lab?.stop());

  test("certificates from a file, through a bastion, with one login to each machine for a whole up", async () => {
    site(
      `${byCertificate()}\nIdentityFile ${file("signed")}`,
      { node1: {}, node2: {} },
      { knownHosts: undefined },
    );
    const seen = await loginsDuring(async () => {
      expect(await lab.gpunode(["up", "--yes"])).toMatchObject({ code: 0 });
    });
    const fromGate = expect.stringMatching(`from ${lab.node("gate").address} .*ED25519-CERT .* ID operator`);
    expect(seen).toEqual({
      gate: [expect.stringContaining("ID operator")],
      node1: [fromGate],
      node2: [fromGate],
    });
    expect(await lab.gpunode(AUDIT)).toMatchObject({ code: 0 });
  });

  test("certificates from the agent, through a bastion", async () => {
    site(byCertificate(), undefined, { knownHosts: undefined });
    const refused = await lab.gpunode(AUDIT, { env: { SSH_AUTH_SOCK: undefined } });
    expect(refused.stdout).toMatch(
      /admin@gate refused the login. ssh said: .*Permission denied \(publickey\)/,
    );
    const env = { SSH_AUTH_SOCK: file("agent") };
    const agent = spawn("ssh-agent", ["-D", "-a", env.SSH_AUTH_SOCK]);
    try {
      await once(agent.stdout, "data");
      execFileSync("ssh-add", ["-q", file("signed")], { env: { ...process.env, ...env } });
      const seen = await loginsDuring(() => upAndAudit(env));
      expect(seen.node1).toEqual(Array(2).fill(expect.stringContaining("ID operator")));
    } finally {
      agent.kill();
    }
  });

  test("Match exec decides the way", async () => {
    site(`Match originalhost node1 exec "test -e ${file("at-home")}"\nProxyJump gate\n${withKey()}`);
    fs.writeFileSync(file("at-home"), "");
    expect((await loginsDuring(upAndAudit)).gate).toHaveLength(2);
    fs.rmSync(file("at-home"));
    expect(await loginsDuring(() => lab.gpunode(AUDIT))).toMatchObject({
      gate: [],
      node1: [expect.any(String)],
    });
  });

  test("a password, and another for sudo", async () => {
    site("PubkeyAuthentication no", { node1: { user: "typist" } });
    const env = { GPUNODE_PASSWORD: "login-password", GPUNODE_SUDO_PASSWORD: "sudo-password" };
    const seen = await loginsDuring(() => upAndAudit(env));
    expect(seen.node1).toEqual(Array(2).fill(expect.stringContaining("password for typist")));
  });

  test("a password that was typed for one node goes to no other after a no", async () => {
    site("PubkeyAuthentication no", { node1: { user: "typist" }, node2: { user: "typist" } });
    const seen = await loginsDuring(() =>
      auditAtTerminal([
        [/Password for typist@node\d/, "login-password"],
        [/on the other nodes of this run too\?/, "n"],
        [/Password for typist@node\d/, ""],
      ]),
    );
    expect(Object.values(seen).flat()).toHaveLength(1);
    expect(sshdLog("node1") + sshdLog("node2")).not.toContain("Failed password");
  });

  test("a one-time code is asked on the terminal, and a server is never told a key's passphrase", async () => {
    const ask = (text: string) => fs.writeFileSync(lab.node("node1").path("/etc/question"), text);
    site(withKey(), { node1: { port: 2201 } });
    ask(`Enter passphrase for key '${file("key")}': `);
    const env = { GPUNODE_KEY_PASSPHRASE: "open sesame", GPUNODE_PASSWORD: "login-password" };
    expect((await lab.gpunode(AUDIT, { env })).stdout).toMatch(/the login asks .*passphrase.* in a terminal/);
    ask("Verification code: ");
    const seen = await loginsDuring(() => auditAtTerminal([[/node1.*Verification code/, "123456"]]));
    expect(seen.node1).toHaveLength(1);
    expect(fs.readFileSync(lab.node("node1").path("/var/log/answers"), "utf8")).toBe("123456\n");
  });

  test("an alias that names its hops, in the user's own config", async () => {
    const home = file("home");
    const PATH = `${sshAtHome(home)}:${lab.env.PATH}`;
    const hostKey = fs.readFileSync(lab.node("node1").path("/etc/ssh/ssh_host_ed25519_key.pub"), "utf8");
    const otherKey = fs.readFileSync(lab.node("node2").path("/etc/ssh/ssh_host_ed25519_key.pub"), "utf8");
    fs.appendFileSync(file("known_hosts"), `gate+node2+node1 ${hostKey}\ngate+node2 ${otherKey}\n`);
    const proxy = "ssh -q $(echo %h | sed 's/+[^+]*$//') -W $(echo %h | sed 's/.*+//'):%p";
    fs.writeFileSync(
      path.join(home, ".ssh/config"),
      `Host *+*\nProxyCommand ${proxy}\nHost *\nInclude ${file("ssh_config")}`,
    );
    site("", { node1: { host: "gate+node2+node1" } }, { sshConfig: undefined, knownHosts: undefined });
    const seen = await loginsDuring(() => upAndAudit({ PATH }));
    expect(seen.node1).toEqual(Array(2).fill(expect.stringContaining(`from ${lab.node("node2").address} `)));
  });

  test("the user's own ControlPersist login serves, and stays open", async () => {
    site(
      `ControlMaster auto\nControlPersist yes\nControlPath ${file("own-%n")}\nUserKnownHostsFile ${file("known_hosts")}\n${withKey()}`,
    );
    const ssh = (...args: string[]) =>
      execFileSync("ssh", ["-F", file("site_config"), ...args], { stdio: "ignore" });
    ssh("node1", "true");
    try {
      expect(await loginsDuring(upAndAudit)).toMatchObject({ node1: [] });
    } finally {
      ssh("-O", "exit", "node1");
    }
  });

  test("an expired certificate is named as a likely cause", async () => {
    fs.copyFileSync(file("signed"), file("expired"));
    fs.copyFileSync(file("signed.pub"), file("expired.pub"));
    keygen("-s", "authority", "-I", "operator", "-n", "admin", "-V", "-2d:-1d", "expired.pub");
    site(`${byCertificate()}\nIdentityFile ${file("expired")}`, undefined, { knownHosts: undefined });
    expect((await lab.gpunode(AUDIT)).stdout).toContain("A certificate may have expired");
  });

  test.each([
    ["Ctrl-C", "\x03"],
    ["Ctrl-D", "\x04"],
  ])("%s at a question ends the run", async (_, key) => {
    fs.writeFileSync(file("no_hosts"), "");
    site(withKey(), undefined, { knownHosts: "./no_hosts" });
    expect(await auditAtTerminal([[/Trust it/, key]])).toMatch(/Interrupted\.\s+exit 130/);
  });

  test.each([
    ["SIGKILL", "short"],
    ["SIGINT", "100% a folder with spaces"],
  ] as const)("no ssh and no folder is left after %s, with TMPDIR %j", async (signal, name) => {
    site(`Host node2\nProxyJump gate\n${withKey()}`, { node1: {}, node2: {} });
    const TMPDIR = fs.mkdtempSync(`/tmp/${name}`);
    const hang = 'echo "touch hung; exec sleep 600" >/home/admin/.bashrc';
    for (const it of ["node1", "node2"]) await lab.node(it).root(hang);
    const child = spawn("gpunode", AUDIT, { cwd: lab.dir, env: { ...lab.env, TMPDIR }, detached: true });
    const commandOf = (pid: string) => {
      try {
        return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8");
      } catch {
        return "";
      }
    };
    const running = (text: string) =>
      fs
        .readdirSync("/proc")
        .map(commandOf)
        .filter((it) => it.includes(text));
    try {
      await until(
        () => ["node1", "node2"].every((it) => fs.existsSync(lab.node(it).path("/home/admin/hung"))),
        () => "a script for each node",
        60_000,
      );
      const folder = /\0(\/[^\0]*\/gpunode-\w+)\//.exec(running(file("site_config")).join())?.[1] ?? "";
      expect(fs.statSync(folder).mode & 0o777).toBe(0o700);
      expect(running(folder).length).toBeGreaterThan(4);
      process.kill(-Number(child.pid), signal);
      await until(
        () => running(folder).length === 0 && !fs.existsSync(folder),
        () => running(folder).join("\n"),
        60_000,
      );
    } finally {
      child.kill();
      fs.rmSync(TMPDIR, { recursive: true });
      for (const it of ["node1", "node2"]) await lab.node(it).root("rm /home/admin/.bashrc /home/admin/hung");
    }
  });
});
