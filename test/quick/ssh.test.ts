import { execFileSync, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import path from "node:path";
import { PassThrough, Readable } from "node:stream";
import type { RunOptions, Target } from "../../ssh/connection";
import { runFolder } from "../../ssh/openssh/run-folder";
import { Pool } from "../../ssh/pool";
import type { Prompter } from "../../ssh/prompter";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { run as runProcess } from "../lab/processes";
import { person } from "../person";
import { until } from "../until";

const PASSWORD = "it's $ecret";
const SUDO = { sudo: true };

/** Gives what lists the control sockets that have been opened since. */
function watchSockets(): () => string[] {
  const list = () =>
    fs
      .readdirSync(runFolder(), { recursive: true, withFileTypes: true })
      .filter((it) => it.isSocket())
      .map((it) => path.join(it.parentPath, it.name));
  const before = list();
  return () => list().filter((it) => !before.includes(it));
}

describeLab("ssh", () => {
  let lab: Lab;
  let home: string;
  let files = 0;
  const pools: Pool[] = [];
  const environment = { ...process.env };

  function write(text: string): string {
    const file = path.join(home, `file${files++}`);
    fs.writeFileSync(file, text, { mode: 0o600 });
    return file;
  }
  function newPool(prompter?: Prompter, folder?: string): Pool {
    const pool = new Pool(prompter, folder);
    pools.push(pool);
    return pool;
  }
  async function newKey(name: string, ...flags: string[]): Promise<string> {
    const file = path.join(home, name);
    execFileSync("ssh-keygen", ["-q", "-a", "2", "-N", "", "-t", "ed25519", ...flags, "-f", file]);
    await lab
      .node("a")
      .root('echo "$1" >>/home/admin/.ssh/authorized_keys', [fs.readFileSync(`${file}.pub`, "utf8")]);
    return file;
  }
  const to = (name: string, more: Partial<Target> = {}): Target => ({ ...lab.node(name).target, ...more });
  const keyless = (name: string, more: Partial<Target> = {}) =>
    to(name, { identityFile: undefined, sshConfig: "/dev/null", ...more });
  const configured = (name: string, text: string) => ({
    host: name,
    sshConfig: write(`${text}\nHost *\nInclude ${lab.dir}/ssh_config\n`),
  });
  const run = (target: Target, script = "id -un", options?: RunOptions) =>
    newPool().get(target).run(script, options);
  const logIn = (target: Target, prompter?: Prompter) => newPool(prompter).get(target).run("id -un");
  const who = async (target: Target, options?: RunOptions) =>
    (await run(target, "id -un", options)).stdout.trim();
  const fails = (work: Promise<unknown>, kind: string, message: RegExp) =>
    expect(work).rejects.toMatchObject({ kind, message: expect.stringMatching(message) });
  const hostKey = (name: string, file = "ssh_host_ed25519_key") =>
    fs.readFileSync(lab.node(name).path(`/etc/ssh/${file}.pub`), "utf8").trim();
  const sshdLog = (name: string) => fs.readFileSync(lab.node(name).path("/var/log/sshd.log"), "utf8");
  const logins = (name: string) => sshdLog(name).split("Accepted ").length - 1;
  const failures = (name: string) => sshdLog(name).match(/Failed (password|keyboard)/g)?.length ?? 0;
  const fingerprint = (file: string) =>
    execFileSync("ssh-keygen", ["-lf", file], { encoding: "utf8" }).split(" ")[1];
  const lastLogin = (name: string) =>
    sshdLog(name)
      .match(/Accepted .*/g)
      ?.at(-1);
  const loginKey = () => fs.readFileSync(path.join(lab.dir, "key"), "utf8");
  /** What makes a target log in with ssh, and with node-ssh. */
  const ways: [string, () => Partial<Target>][] = [
    ["ssh", () => ({})],
    ["node-ssh", () => ({ privateKey: loginKey(), identityFile: undefined })],
  ];

  beforeAll(async () => {
    lab = await startLab({
      nodes: ["a", "b", "c"].map((name) => ({ name, driver: "none", compiler: false })),
    });
    home = path.join(lab.dir, "home");
    fs.mkdirSync(home);
    const script = fs.readFileSync(path.join(__dirname, "ssh-nodes.sh"), "utf8");
    const results = await Promise.all(
      ["a", "b", "c"].map((it) => lab.node(it).root(script, [it === "a" ? "all" : "few"])),
    );
    for (const result of results) expect(result).toMatchObject({ code: 0 });
  });
  beforeEach(() => {
    process.env = Object.fromEntries(
      Object.entries(environment).filter(([name]) => !/^(SSH_|GPUNODE_)/.test(name)),
    );
  });
  afterEach(() => pools.splice(0).forEach((pool) => pool.close()));
  afterAll(() => lab?.stop());

  describe("running", () => {
    test.each(["bash", "tcsh", "zsh", "fish"])("under %s, a banner and a noisy rc file", async (user) => {
      const connection = newPool().get(to("a", { user, port: 2203 }));
      const odd = 'it\'s "$(odd)" !x \\ é\n';
      for (const { sudo, inSubshell } of [{ sudo: false }, { sudo: true }, { inSubshell: true }]) {
        const options = { sudo, inSubshell, args: [odd], env: { ODD: odd }, stdin: Buffer.from("in") };
        const result = await connection.run(
          'id -un; printf %s "$1"; cat; printf %s "$ODD" >&2; exit 3',
          options,
        );
        expect(result).toEqual({ code: 3, stdout: `${sudo ? "root" : user}\n${odd}in`, stderr: odd });
      }
    });

    test("the login's environment is inherited", async () => {
      expect((await run(to("a", { user: "bash" }), 'echo "$FROM_RC"')).stdout).toBe("yes\n");
    });

    test("nothing is on a command line, and nothing is written", async () => {
      await lab.node("b").mountTmpfs("/tmp", "ro");
      await lab.node("b").root("chmod -R a-w /home/typist");
      const options = { sudo: true, args: ["hush-arg"], env: { A: "hush-env" } };
      const { stdout } = await run(
        to("b", { user: "typist", sudoPassword: PASSWORD }),
        "cat /proc/[0-9]*/cmdline # hush",
        options,
      );
      expect(stdout).toContain("sudo\0");
      expect(stdout).not.toMatch(/hush|\$ecret/);
    });

    test.each(ways)("a large script, and a stream that outlasts a key exchange, by %s", async (_, way) => {
      const chunks = Array<Buffer>(48).fill(randomBytes(2 ** 20));
      const options = { sudo: true, stdin: Readable.from(chunks) };
      const { stdout } = await run(
        to("a", { port: 2203, ...way() }),
        `${"# it's\n".repeat(60_000)}md5sum`,
        options,
      );
      expect(stdout).toContain(createHash("md5").update(Buffer.concat(chunks)).digest("hex"));
    });

    test("a lock is held until its input ends, while other runs share the login", async () => {
      const before = logins("a");
      const connection = newPool().get(to("a"));
      const [stdin, lines] = [new PassThrough(), new PassThrough()];
      const holder = connection.run("exec 9>lock; flock 9; echo held; cat", {
        stdin,
        timeoutMs: 0,
        onLine: (it) => lines.write(it),
      });
      await once(lines, "data");
      expect((await connection.run("flock -n lock true")).code).toBe(1);
      stdin.end();
      await holder;
      expect((await connection.run("flock -n lock true")).code).toBe(0);
      expect(logins("a") - before).toBe(1);
    });

    test.each(ways)("runs beyond MaxSessions wait their turn, by %s", async (_, way) => {
      const before = logins("a");
      const connection = newPool().get(to("a", { port: 2203, ...way() }));
      const results = await Promise.all(
        [..."abcdefgh"].map((it) => connection.run('printf "$1"', { args: [it] })),
      );
      expect(results.map((it) => it.stdout).join("")).toBe("abcdefgh");
      expect(logins("a") - before).toBe(1);
    });

    test.each(ways)("a script that overruns is stopped, and the link serves on, by %s", async (_, way) => {
      const connection = newPool().get(to("a", way()));
      await fails(connection.run("sleep 987", { timeoutMs: 1000 }), "timeout", /in 1 s/);
      await fails(connection.run("cat /dev/zero"), "output", /64 MiB/);
      expect((await connection.run("cat /proc/[0-9]*/cmdline")).stdout).not.toContain("sleep\u0000987");
    });

    test("a config that is meant for a terminal does no harm", async () => {
      const marker = path.join(home, "local-command");
      const settings = `IgnoreUnknown UseKeychain\nUseKeychain yes\nRequestTTY force\nRemoteCommand tmux attach\nLogLevel QUIET
        RemoteForward 22 localhost:22\nLocalForward ${home}/forward localhost:22\nExitOnForwardFailure yes\nBatchMode yes
        PermitLocalCommand yes\nLocalCommand touch ${marker}\nForwardAgent yes\nForwardX11 yes\nStdinNull yes\nSessionType none
        ForkAfterAuthentication yes\nControlMaster auto\nControlPersist yes\nControlPath ${home}/shared`;
      const result = await run(configured("a", settings), 'tty; cat; echo "$SSH_AUTH_SOCK"', {
        stdin: Buffer.from("in"),
      });
      expect(result).toEqual({ code: 0, stdout: "not a tty\nin\n", stderr: "" });
      expect([marker, `${home}/forward`, `${home}/shared`].filter((it) => fs.existsSync(it))).toEqual([]);
      await fails(run({ ...configured("a", settings), port: 2299 }), "unreachable", /Connection refused/);
    });

    test("a login with no shell", () => fails(run(to("a", { user: "barred" })), "login", /not available/));
  });

  describe("sudo", () => {
    test.each(["typist", "admin"])("the password never reaches the script of %s", async (user) => {
      const options = { sudo: true, stdin: Buffer.from("mine") };
      const result = await run(to("a", { user, sudoPassword: PASSWORD }), "id -un; cat", options);
      expect(result).toEqual({ code: 0, stdout: "root\nmine", stderr: "" });
    });

    test.each([
      ["typist", undefined, /needs a password.*GPUNODE_SUDO_PASSWORD/],
      ["typist", "wrong", /refused the password/],
      ["alice", "alice-password", /not in the sudoers/],
      ["console", undefined, /must have a tty.*requiretty/],
    ])("refuses %s with %s", (user, sudoPassword, message) =>
      fails(run(to("a", { user, sudoPassword }), "true", SUDO), "sudo", message),
    );

    test("with none installed, only root gets by", async () => {
      await lab.node("a").root("mv /usr/bin/sudo /usr/bin/sudo.away");
      try {
        await fails(run(to("a"), "true", SUDO), "sudo", /not installed/);
        expect(await who(to("a", { user: "root" }), SUDO)).toBe("root");
      } finally {
        await lab.node("a").root("mv /usr/bin/sudo.away /usr/bin/sudo");
      }
    });

    test("three wrong answers end it", async () => {
      const connection = newPool(person("one", "two", "three")).get(to("a", { user: "typist" }));
      await fails(connection.run("true", SUDO), "sudo", /refused the password/);
    });

    test("a typed password is corrected, remembered and, after a yes, tried on the next nodes", async () => {
      const prompter = person("typo", PASSWORD, true);
      const pool = newPool(prompter);
      for (const name of ["a", "a", "b", "c"]) {
        expect((await pool.get(to(name, { user: "typist" })).run("id -un", SUDO)).stdout).toBe("root\n");
      }
      expect(prompter.questions).toHaveLength(3);
      expect(prompter.questions[2]).toMatch(/sudo password .* typist on the other nodes/);
    });
  });

  describe("logging in", () => {
    test.each([22, 2201])("by password on port %d, which serves sudo too", async (port) => {
      await fails(run(keyless("a", { user: "typist", port })), "login", /GPUNODE_PASSWORD/);
      await fails(
        run(keyless("a", { user: "typist", port, password: "wrong" })),
        "login",
        /Tried a password/,
      );
      process.env.GPUNODE_PASSWORD = PASSWORD;
      expect(await who(keyless("a", { user: "typist", port }), SUDO)).toBe("root");
    });

    test.each([22, 2201])("on port %d, no password is sent empty, and no wrong one twice", async (port) => {
      const target = keyless("a", { user: "typist", port });
      const before = failures("a");
      await fails(run(target), "login", /GPUNODE_PASSWORD/);
      await fails(logIn(target, person("")), "login", /GPUNODE_PASSWORD/);
      expect(failures("a")).toBe(before);
      process.env.GPUNODE_PASSWORD = "wrong";
      const connection = newPool().get(target);
      for (let tries = 0; tries < 2; tries++)
        await fails(connection.run("true"), "login", /Tried a password/);
      expect(failures("a") - before).toBe(1);
    });

    test.each([22, 2201])("by a password in memory on port %d, with node-ssh", async (port) => {
      const [pool, target] = [newPool(), keyless("a", { user: "typist", port, password: PASSWORD })];
      const opened = watchSockets();
      expect((await pool.get(target).run("id -un", SUDO)).stdout).toBe("root\n");
      expect(opened()).toEqual([]);
    });

    test("a password that was typed for one node goes to no other after a no", async () => {
      const prompter = person(PASSWORD, false, "", "");
      const pool = newPool(prompter);
      const on = (name: string) => pool.get(keyless(name, { user: "typist" })).run("id -un", SUDO);
      const before = [logins("b"), failures("b")];
      expect((await on("a")).stdout).toBe("root\n");
      for (const name of ["b", "c"]) await fails(on(name), "login", /refused the login/);
      expect([logins("b"), failures("b")]).toEqual(before);
      expect(prompter.questions).toEqual([
        `Password for typist@${to("a").host}:`,
        "Try the password that you typed for typist on the other nodes of this run too?",
        `Password for typist@${to("b").host}:`,
        `Password for typist@${to("c").host}:`,
      ]);
    });

    test("by key and password together", async () => {
      expect(await who(to("a", { user: "typist", port: 2204, password: PASSWORD }))).toBe("typist");
    });

    test.each([22, 2201])("with an expired password on port %d", (port) =>
      fails(run(keyless("a", { user: "expired", port, password: "old-password" })), "login", /expired/),
    );

    test.each([
      ["ed25519", []],
      ["ecdsa", ["-t", "ecdsa"]],
      ["pem", ["-t", "rsa", "-b", "2048", "-m", "PEM"]],
    ])("with an encrypted %s key", async (name, flags) => {
      const identityFile = await newKey(name, ...flags, "-N", "open sesame");
      fs.rmSync(`${identityFile}.pub`);
      const target = keyless("a", { identityFile });
      await fails(run(target), "login", /encrypted.*GPUNODE_KEY_PASSPHRASE/);
      await logIn(target, person("typo", "open sesame"));
      process.env.GPUNODE_KEY_PASSPHRASE = "open sesame";
      expect(await who(target)).toBe("admin");
      delete process.env.GPUNODE_KEY_PASSPHRASE;
      const privateKey = fs.readFileSync(identityFile, "utf8");
      expect(await who(keyless("a", { privateKey, passphrase: "open sesame" }))).toBe("admin");
      await fails(run(keyless("a", { privateKey, passphrase: "typo" })), "login", /passphrase/);
    });

    test("no passphrase is asked for a key that the node does not take", async () => {
      const identityFile = await newKey("only-a", "-N", "open sesame");
      const prompter = person();
      await logIn(to("b", { identityFile }), prompter);
      expect(prompter.questions).toEqual([]);
    });

    test("with a key file of an odd name, past a dead agent", async () => {
      const identityFile = await newKey('100% "odd" key');
      process.env.SSH_AUTH_SOCK = path.join(home, "gone");
      await logIn(keyless("a", { identityFile }));
      expect(lastLogin("a")).toContain(fingerprint(identityFile));
      await fails(run(keyless("a", { identityFile: `${home}/absent` })), "config", /cannot read the key/);
    });

    test("through the agent, as far as IdentitiesOnly allows", async () => {
      const key = await newKey("held", "-t", "rsa", "-b", "2048");
      const agentSocket = (process.env.SSH_AUTH_SOCK = path.join(home, "agent"));
      const agent = spawn("ssh-agent", ["-D", "-a", agentSocket]);
      try {
        await once(agent.stdout, "data");
        execFileSync("ssh-add", ["-q", key], { env: process.env });
        expect(await who(keyless("a"))).toBe("admin");
        expect(await who(keyless("a", { hostKey: hostKey("a") }))).toBe("admin");
        expect(lastLogin("a")).toContain(fingerprint(key));
        const sshConfig = write("IdentitiesOnly yes");
        await fails(run(keyless("a", { sshConfig })), "login", /Found no key/);
        expect(await who(keyless("a", { sshConfig, identityFile: `${key}.pub` }))).toBe("admin");
      } finally {
        agent.kill();
      }
    });

    test("what was typed for a jump host goes to no node, and a child process uses the logins and ends when idle", async () => {
      const sshConfig = write(`Host b c\nProxyJump alice@a\nHost *\nUser typist\nIdentityFile none
${["a", "b", "c"].map((it) => `Host ${it}\nHostName ${lab.node(it).address}`).join("\n")}`);
      const targets = ["b", "c"].map((host) => ({ host, sshConfig, knownHosts: to("a").knownHosts }));
      const prompter = person("alice-password", PASSWORD, true);
      const pool = newPool(prompter, runFolder());
      await Promise.all(targets.map((it) => pool.get(it).run("true")));
      expect(prompter.questions).toEqual([
        expect.stringContaining("alice@"),
        expect.stringContaining("typist@"),
        expect.stringContaining("other nodes"),
      ]);
      const code = `new (require("./ssh/pool").Pool)(undefined, ${JSON.stringify(runFolder())}).get(${JSON.stringify(targets[1])})
        .run("sleep 0.3; id -un").then((it) => process.stdout.write(it.stdout))`;
      const options = {
        cwd: path.join(__dirname, "../.."),
        env: process.env,
      };
      expect(await runProcess([process.execPath, "--require", "tsx/cjs", "-e", code], options)).toMatchObject(
        { code: 0, stdout: "typist\n" },
      );
      const before = logins("c");
      await Promise.all(targets.map((it) => pool.get(it).run("true")));
      expect(logins("c")).toBe(before);
    });
  });

  describe("host keys", () => {
    test.each(ways)(
      "an unknown one is refused, asked about or accepted, and recorded, by %s",
      async (_, way) => {
        const knownHosts = write("");
        const sshConfig = write("HashKnownHosts yes\nStrictHostKeyChecking no");
        const target = to("a", { knownHosts, port: 2203, sshConfig, ...way() });
        const print = fingerprint(write(hostKey("a")));
        await fails(run(target), "unknown-host-key", /--accept-new-host-keys/);
        await fails(logIn(target, person(false)), "unknown-host-key", /not a known host/);
        const prompter = person(true);
        await logIn(target, prompter);
        expect(prompter.questions).toEqual([expect.stringContaining(`${print}.`)]);
        expect(await who(target)).toBe("admin");
        await run(
          to("b", {
            knownHosts,
            acceptNewHostKey: true,
            sshConfig: write("StrictHostKeyChecking yes"),
            ...way(),
          }),
        );
        const find = (name: string) =>
          execFileSync("ssh-keygen", ["-F", name, "-f", knownHosts], { encoding: "utf8" });
        expect(find(`[${target.host}]:2203`)).toMatch(/^\|1\|/m);
        expect(find(to("b").host)).toContain(hostKey("b"));
      },
    );

    test.each(ways)("hashed entries, wildcards, aliases and a given key are taken, by %s", async (_, way) => {
      const whoWith = (more: Partial<Target>) => who(to("a", { ...way(), ...more }));
      const knownHosts = write(`${to("a").host} ${hostKey("a")}\n`);
      execFileSync("ssh-keygen", ["-H", "-f", knownHosts], { stdio: "ignore" });
      expect(await whoWith({ knownHosts })).toBe("admin");
      expect(await whoWith({ knownHosts: write(`*.*.?*,!other ${hostKey("a")}`) })).toBe("admin");
      const sshConfig = write("HostKeyAlias twin");
      expect(await whoWith({ sshConfig, knownHosts: write(`twin ${hostKey("a")}`) })).toBe("admin");
      expect(await whoWith({ knownHosts: "/dev/null", hostKey: hostKey("a") })).toBe("admin");
    });

    test.each(ways)("an accepted one serves where none can be recorded, by %s", async (_, way) => {
      expect(await who(to("a", { ...way(), knownHosts: "/dev/null", acceptNewHostKey: true }))).toBe("admin");
    });

    test.each(["extra_rsa", "extra_ecdsa"])("a host known only by its %s key is known", async (file) => {
      const knownHosts = write(`[${to("a").host}]:2202 ${hostKey("a", file)}`);
      for (const [, way] of ways) {
        expect(await who(to("a", { port: 2202, knownHosts, ...way() }))).toBe("admin");
        expect(await who(to("a", { port: 2202, hostKey: hostKey("a", file), ...way() }))).toBe("admin");
      }
    });

    test.each(ways)(
      "a changed or revoked one is refused, whatever the config, the flag and the answer, by %s",
      async (_, way) => {
        const sshConfig = write("StrictHostKeyChecking no");
        const { host } = to("a");
        const cases: [Partial<Target>, RegExp][] = [
          [{ knownHosts: write(`\n${host} ${hostKey("b")}`) }, /file\d+:2\b.*ssh-keygen -R/],
          [{ knownHosts: write(`${host} ${hostKey("a", "extra_rsa")}`) }, /Offending RSA key/],
          [{ knownHosts: write(`${host} ${hostKey("a")}\n@revoked * ${hostKey("a")}`) }, /is revoked/],
          [{ hostKey: hostKey("b") }, /but (that is not the key in hostKey|hostKey is SHA256:)/],
        ];
        for (const [more, message] of cases) {
          await fails(
            logIn(to("a", { ...way(), ...more, sshConfig, acceptNewHostKey: true }), person(true)),
            "changed-host-key",
            message,
          );
        }
      },
    );
  });

  describe("the link", () => {
    test("holds a jump host to `knownHosts` and to the same rules", async () => {
      const knownHosts = write(`${to("c").host} ${hostKey("c")}\n`);
      const target = { ...configured("c", "StrictHostKeyChecking no\nHost c\nProxyJump a"), knownHosts };
      await fails(run(target), "unknown-host-key", new RegExp(`^${to("a").host} .*not a known host`));
      expect(await who({ ...target, acceptNewHostKey: true })).toBe("admin");
      expect(fs.readFileSync(knownHosts, "utf8")).toContain(hostKey("a"));
      await fails(run(configured("c", "Host c\nProxyJump a\nHost a\nProxyJump c")), "config", /forms a loop/);
    });

    test("is lent to a pool that is given the folder, and to no other", async () => {
      const [owner, target] = [newPool(undefined, runFolder()), to("b")];
      const before = logins("b");
      const opened = watchSockets();
      await owner.get({ ...target, waitSeconds: 5, sudoPassword: "secret" }).run("true");
      const [socket = ""] = opened();
      expect(fs.existsSync(socket)).toBe(true);
      const borrower = newPool(undefined, runFolder());
      await borrower.get(target).run("true");
      expect(logins("b") - before).toBe(1);
      borrower.get(target).disconnect();
      await borrower.get(target).run("true");
      await run(target);
      await owner.get({ ...target, sudoPassword: "secret" }).run("true");
      expect(logins("b") - before).toBe(3);

      const late = newPool(undefined, runFolder());
      await late.get(target).run("true");
      owner.close();
      await until(
        () => !fs.existsSync(socket),
        () => "the end of the login",
      );
      expect((await late.get(target).run("id -un")).stdout).toBe("admin\n");
      expect(logins("b") - before).toBe(4);
    });

    test.each(["", "Host elsewhere\nProxyJump a"])(
      "is the user's own where that is open, with %j",
      async (more) => {
        const target = configured(
          "b",
          `ControlPath ${home}/own-%n\nControlMaster auto\nControlPersist yes\nRequestTTY force\n${more}`,
        );
        const ssh = (...args: string[]) =>
          execFileSync("ssh", ["-F", target.sshConfig, ...args, "b"], { stdio: "ignore" });
        execFileSync("ssh", ["-F", target.sshConfig, "b", "true"], { stdio: "ignore" });
        try {
          const before = logins("b");
          const connection = newPool().get(target);
          expect(await connection.run("tty; id -un")).toEqual({
            code: 0,
            stdout: "not a tty\nadmin\n",
            stderr: "",
          });
          expect((await connection.run("id -un", SUDO)).stdout).toBe("root\n");
          expect(logins("b")).toBe(before);
          connection.disconnect();
          await connection.run("true");
          expect(logins("b") - before).toBe(1);
          ssh("-O", "check");
        } finally {
          ssh("-O", "exit");
        }
        expect(await who(target)).toBe("admin");
      },
    );

    test("goes through a chain of jump hosts, each logged in to once", async () => {
      const before = logins("a");
      const [pool, target] = [newPool(), configured("c", "Host c\nProxyJump a,alice@b")];
      for (const user of ["admin", "alice"]) {
        expect((await pool.get({ ...target, user }).run("id -un; cat /etc/hostname")).stdout).toBe(
          `${user}\nc\n`,
        );
      }
      expect(lastLogin("b")).toContain(`alice from ${to("a").host} `);
      expect(lastLogin("c")).toContain(`alice from ${to("b").host} `);
      expect((await pool.get({ ...target, privateKey: loginKey() }).run("id -un")).stdout).toBe("admin\n");
      expect(logins("a") - before).toBe(1);
      await fails(
        pool.get({ ...target, port: 2299 }).run("true"),
        "unreachable",
        /through alice@b: the jump host said: "connect failed: Connection refused"\. [^`]*$/,
      );
    });

    test.each(ways)("goes through a ProxyCommand, or says what it said, by %s", async (_, way) => {
      expect(
        await who({ ...configured("c", `ProxyCommand ssh -F ${lab.dir}/ssh_config -W %h:%p a`), ...way() }),
      ).toBe("admin");
      await fails(
        run({ ...configured("c", "ProxyCommand sh -c 'echo no tunnel >&2; exit 9'"), ...way() }),
        "unreachable",
        /no tunnel/,
      );
    });

    test("is not held up by machines that hang", async () => {
      const server = createServer((socket) => socket.on("error", () => undefined).resume());
      await once(server.listen(0, "127.0.0.1"), "listening");
      const { port } = server.address() as AddressInfo;
      const [pool, sshConfig] = [newPool(), write("ConnectTimeout 3600")];
      const hung = Array.from({ length: 40 }, (_, i) =>
        pool.get({ host: "127.0.0.1", port, user: `u${i}`, sshConfig }).run("true"),
      );
      const outcomes = Promise.allSettled(hung);
      expect((await pool.get(to("a", { sshConfig })).run("id -un")).stdout).toBe("admin\n");
      pool.close();
      server.close();
      expect(await outcomes).toMatchObject(Array(40).fill({ reason: { kind: "lost" } }));
    });

    test("passes on a notice, such as ssh gives for a hardware key", async () => {
      const notice = 'SSH_ASKPASS_PROMPT=none "$SSH_ASKPASS" "Confirm user presence" >/dev/null';
      const target = configured(
        "c",
        `ProxyCommand sh -c '${notice}; exec ssh -F ${lab.dir}/ssh_config -W %h:%p a'`,
      );
      const printed = jest.spyOn(process.stderr, "write").mockReturnValue(true);
      try {
        expect(await who(target)).toBe("admin");
        expect(printed).toHaveBeenCalledWith("c: Confirm user presence\n");
      } finally {
        printed.mockRestore();
      }
    });

    test("gives up on a closed port, unless told to wait for it", async () => {
      const target = to("c", { port: 2205 });
      const waiting = who({ ...target, waitSeconds: 60 });
      await fails(run(target), "unreachable", /refused/);
      await lab.node("c").root("/usr/sbin/sshd -p 2205 -o PidFile=/run/late.pid");
      expect(await waiting).toBe("admin");
    });

    test("gives up on an sshd that does not answer", async () => {
      await lab
        .node("c")
        .root(
          '/usr/sbin/sshd -p 2206 -o PidFile=/run/mute.pid; until [ -s /run/mute.pid ]; do sleep 0.1; done; kill -STOP "$(cat /run/mute.pid)"',
        );
      const target = to("c", { port: 2206, sshConfig: write("ConnectTimeout 1") });
      await fails(run(target), "unreachable", /timed out during banner exchange/);
    });

    test.each(ways)("is found dead by keep-alive, and the script is not run again, by %s", async (_, way) => {
      const impatient = (name: string) => ({
        ...configured(name, "ServerAliveInterval 1\nServerAliveCountMax 2"),
        ...way(),
      });
      const connection = newPool().get(impatient("c"));
      const freezeOwnSshd =
        'echo ran >>count; read -r _ _ _ sshd _ <"/proc/$PPID/stat"; kill -STOP "$sshd"; sleep 60';
      const quiet = run(impatient("b"), "sleep 4");
      await fails(connection.run(freezeOwnSshd), "lost", /no answer in 2 s/);
      expect((await quiet).code).toBe(0);
      expect((await connection.run("cat count; rm count")).stdout).toBe("ran\n");
    });

    test("comes back after a reboot of the node or of its jump host", async () => {
      const connection = newPool().get(configured("c", "Host c\nProxyJump b"));
      for (const name of ["c", "b"]) {
        let reboot: Promise<void> | undefined;
        const onLine = () => (reboot = lab.node(name).reboot());
        await fails(connection.run("echo up; sleep 60", { onLine }), "lost", /./);
        await reboot;
        expect((await connection.run("echo back")).stdout).toBe("back\n");
      }
    });
  });
});
