import { execFileSync, spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { PassThrough, Readable } from "node:stream";
import type { RunOptions, Target } from "../../ssh/connection";
import { Pool } from "../../ssh/pool";
import type { Prompter } from "../../ssh/prompter";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { run as runProcess } from "../lab/processes";

const PASSWORD = "it's $ecret";
const SUDO = { sudo: true };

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
  function newPool(prompter?: Prompter): Pool {
    const pool = new Pool(prompter);
    pools.push(pool);
    return pool;
  }
  /** Gives these answers in turn, and keeps the questions. */
  function person(...answers: (string | boolean)[]) {
    const questions: string[] = [];
    const answer = (question: string) => answers[questions.push(question) - 1];
    return {
      questions,
      confirm: async (it: string) => answer(it) === true,
      secret: async (it: string) => String(answer(it)),
    };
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
  const who = async (target: Target, options?: RunOptions) =>
    (await run(target, "id -un", options)).stdout.trim();
  const fails = (work: Promise<unknown>, kind: string, message: RegExp) =>
    expect(work).rejects.toMatchObject({ kind, message: expect.stringMatching(message) });
  const hostKey = (name: string, file = "ssh_host_ed25519_key") =>
    fs.readFileSync(lab.node(name).path(`/etc/ssh/${file}.pub`), "utf8").trim();
  const logins = (name: string) =>
    fs.readFileSync(lab.node(name).path("/var/log/sshd.log"), "utf8").split("Accepted ").length - 1;

  beforeAll(async () => {
    lab = await startLab({
      nodes: ["a", "b", "c"].map((name) => ({ name, driver: "none", compiler: false })),
    });
    home = path.join(lab.dir, "home");
    fs.mkdirSync(path.join(home, ".ssh"), { recursive: true });
    jest.spyOn(os, "homedir").mockReturnValue(home);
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

    test("a large script, and a stream that outlasts a key exchange", async () => {
      const chunks = Array<Buffer>(48).fill(randomBytes(2 ** 20));
      const options = { sudo: true, stdin: Readable.from(chunks) };
      const { stdout } = await run(to("a", { port: 2203 }), `${"# it's\n".repeat(60_000)}md5sum`, options);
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

    test("runs beyond MaxSessions wait their turn", async () => {
      const connection = newPool().get(to("a", { port: 2203 }));
      const results = await Promise.all(
        [..."abcdefgh"].map((it) => connection.run('printf "$1"', { args: [it] })),
      );
      expect(results.map((it) => it.stdout).join("")).toBe("abcdefgh");
    });

    test("a script that overruns is stopped, and the link serves on", async () => {
      const connection = newPool().get(to("a"));
      await fails(connection.run("sleep 987", { timeoutMs: 1000 }), "timeout", /in 1 s/);
      await fails(connection.run("cat /dev/zero"), "output", /64 MiB/);
      expect((await connection.run("cat /proc/[0-9]*/cmdline")).stdout).not.toContain("sleep\u0000987");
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

    test("a typed password is corrected, remembered and tried on the next node", async () => {
      const prompter = person("typo", PASSWORD);
      const pool = newPool(prompter);
      for (const name of ["a", "a", "b"]) {
        expect((await pool.get(to(name, { user: "typist" })).run("id -un", SUDO)).stdout).toBe("root\n");
      }
      expect(prompter.questions).toHaveLength(2);
      expect(pool.learnedSecrets(to("b", { user: "typist" }))).toEqual({ sudoPassword: PASSWORD });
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
      const pool = newPool(person("typo", "open sesame"));
      expect(await pool.get(target).endpoint()).toMatchObject({ identityFile, hostKey: hostKey("a") });
      expect(pool.learnedSecrets(target)).toEqual({ passphrase: "open sesame" });
      const privateKey = fs.readFileSync(identityFile, "utf8");
      expect(await who(keyless("a", { privateKey, passphrase: "open sesame" }))).toBe("admin");
    });

    test("no passphrase is asked for a key that the node does not take", async () => {
      const identityFile = await newKey("only-a", "-N", "open sesame");
      const prompter = person();
      await newPool(prompter).get(to("b", { identityFile })).endpoint();
      expect(prompter.questions).toEqual([]);
    });

    test("with a default key file, past a dead agent", async () => {
      const identityFile = await newKey(".ssh/id_ed25519");
      process.env.SSH_AUTH_SOCK = path.join(home, "gone");
      expect(await newPool().get(keyless("a")).endpoint()).toMatchObject({ identityFile });
      fs.rmSync(identityFile);
    });

    test("through the agent, as far as IdentitiesOnly allows", async () => {
      const key = await newKey("held", "-t", "rsa", "-b", "2048");
      const agentSocket = (process.env.SSH_AUTH_SOCK = path.join(home, "agent"));
      const agent = spawn("ssh-agent", ["-D", "-a", agentSocket], {
        env: { ...process.env, SSH_ASKPASS: "/bin/false" },
      });
      try {
        await once(agent.stdout, "data");
        execFileSync("ssh-add", ["-q", key], { env: process.env });
        expect(await newPool().get(keyless("a")).endpoint()).toMatchObject({ agentSocket });
        const onDisk = keyless("a", { identityFile: key });
        expect(await newPool().get(onDisk).endpoint()).toMatchObject({ agentSocket });
        const sshConfig = write("IdentitiesOnly yes");
        await fails(run(keyless("a", { sshConfig })), "login", /Found no key/);
        expect(await who(keyless("a", { sshConfig, identityFile: `${key}.pub` }))).toBe("admin");
        // With nobody to confirm, the agent declines to sign.
        execFileSync("ssh-add", ["-qc", key], { env: process.env });
        const declined = await newPool().get(onDisk).endpoint();
        expect([declined?.identityFile, declined?.agentSocket]).toEqual([key, undefined]);
      } finally {
        agent.kill();
      }
    });

    test("a child process uses what was typed, for jump hosts too, and ends when idle", async () => {
      const sshConfig = write(`Host b c\nProxyJump alice@a\nHost *\nUser typist\nIdentityFile none
${["a", "b", "c"].map((it) => `Host ${it}\nHostName ${lab.node(it).address}`).join("\n")}`);
      const targets = ["b", "c"].map((host) => ({ host, sshConfig, knownHosts: to("a").knownHosts }));
      const prompter = person("alice-password", PASSWORD);
      const pool = newPool(prompter);
      await Promise.all(targets.map((it) => pool.get(it).endpoint()));
      expect(prompter.questions).toEqual([
        expect.stringContaining("alice@"),
        expect.stringContaining("typist@"),
      ]);
      const code = `new (require("./ssh/pool").Pool)().get(${JSON.stringify(targets[1])})
        .run("sleep 0.3; id -un", { sudo: true }).then((it) => process.stdout.write(it.stdout))`;
      const options = {
        cwd: path.join(__dirname, "../.."),
        env: { ...process.env, HOME: home, ...pool.exportSecrets() },
      };
      expect(await runProcess([process.execPath, "--require", "tsx/cjs", "-e", code], options)).toMatchObject(
        { code: 0, stdout: "root\n" },
      );
    });
  });

  describe("host keys", () => {
    test("an unknown one is refused, asked about or accepted, and OpenSSH reads the record", async () => {
      const knownHosts = write("# no line break");
      const target = to("a", { knownHosts, port: 2203, sshConfig: write("HashKnownHosts yes") });
      const print = execFileSync("ssh-keygen", ["-lf", write(hostKey("a"))], { encoding: "utf8" }).split(
        " ",
      )[1];
      await fails(run(target), "unknown-host-key", /--accept-new-host-keys/);
      await fails(newPool(person(false)).get(target).endpoint(), "unknown-host-key", /not a known host/);
      const prompter = person(true);
      await newPool(prompter).get(target).endpoint();
      expect(prompter.questions).toEqual([expect.stringContaining(`${print}.`)]);
      expect(await who(target)).toBe("admin");
      await run(to("b", { knownHosts, acceptNewHostKey: true }));
      const find = (name: string) =>
        execFileSync("ssh-keygen", ["-F", name, "-f", knownHosts], { encoding: "utf8" });
      expect(find(`[${target.host}]:2203`)).toMatch(/^\|1\|/m);
      expect(find(to("b").host)).toContain(hostKey("b"));
    });

    test("hashed entries, wildcards, aliases and a given key are taken", async () => {
      const knownHosts = write(`${to("a").host} ${hostKey("a")}\n`);
      execFileSync("ssh-keygen", ["-H", "-f", knownHosts], { stdio: "ignore" });
      expect(await who(to("a", { knownHosts }))).toBe("admin");
      expect(await who(to("a", { knownHosts: write(`*.*.?*,!other ${hostKey("a")}`) }))).toBe("admin");
      const sshConfig = write("HostKeyAlias twin");
      expect(await who(to("a", { sshConfig, knownHosts: write(`twin ${hostKey("a")}`) }))).toBe("admin");
      expect(await who(to("a", { knownHosts: "/dev/null", hostKey: hostKey("a") }))).toBe("admin");
    });

    test.each(["extra_rsa", "extra_ecdsa"])("a host known only by its %s key is known", async (file) => {
      const knownHosts = write(`[${to("a").host}]:2202 ${hostKey("a", file)}`);
      const endpoint = await newPool()
        .get(to("a", { port: 2202, knownHosts }))
        .endpoint();
      expect(endpoint?.hostKey).toBe(hostKey("a", file));
    });

    test("a changed or revoked one is refused, whatever the flag and the answer", async () => {
      const { host } = to("a");
      const cases: [Partial<Target>, RegExp][] = [
        [{ knownHosts: write(`\n${host} ${hostKey("b")}`) }, /file\d+:2 has .*ssh-keygen -R/],
        [{ knownHosts: write(`${host} ${hostKey("a", "extra_rsa")}`) }, /has ssh-rsa/],
        [{ knownHosts: write(`${host} ${hostKey("a")}\n@revoked * ${hostKey("a")}`) }, /revokes/],
        [{ hostKey: hostKey("b") }, /but hostKey is/],
      ];
      for (const [more, message] of cases) {
        await fails(
          newPool(person(true))
            .get(to("a", { ...more, acceptNewHostKey: true }))
            .endpoint(),
          "changed-host-key",
          message,
        );
      }
    });
  });

  describe("the link", () => {
    test("goes through a chain of jump hosts, each logged in to once", async () => {
      const before = logins("a");
      const [pool, target] = [newPool(), configured("c", "Host c\nProxyJump a,alice@b")];
      for (const user of ["admin", "alice"]) {
        expect((await pool.get({ ...target, user }).run("id -un; cat /etc/hostname")).stdout).toBe(
          `${user}\nc\n`,
        );
      }
      expect((await pool.get({ ...target, user: "admin" }).endpoint())?.jumps).toMatchObject([
        { host: to("a").host, user: "admin", hostKey: hostKey("a") },
        { host: to("b").host, user: "alice", hostKey: hostKey("b") },
      ]);
      expect(logins("a") - before).toBe(1);
      await fails(pool.get({ ...target, port: 2299 }).endpoint(), "unreachable", /through alice@.*refused/);
    });

    test("goes through a ProxyCommand, or says what it said", async () => {
      expect(await who(configured("c", `ProxyCommand ssh -F ${lab.dir}/ssh_config -W %h:%p a`))).toBe(
        "admin",
      );
      await fails(
        run(configured("c", "ProxyCommand sh -c 'echo no tunnel >&2; exit 9'")),
        "unreachable",
        /9: no tunnel/,
      );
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
      const target = to("c", { port: 2206, sshConfig: write("ConnectTimeout 1\nConnectionAttempts 1") });
      await fails(run(target), "unreachable", /no answer in 1 s/);
    });

    test("is found dead by keep-alive, and the script is not run again", async () => {
      const connection = newPool().get(configured("c", "ServerAliveInterval 1\nServerAliveCountMax 2"));
      const freezeOwnSshd =
        'echo ran >>count; read -r _ _ _ sshd _ <"/proc/$PPID/stat"; kill -STOP "$sshd"; sleep 60';
      const quiet = run(configured("b", "ServerAliveInterval 1\nServerAliveCountMax 2"), "sleep 4");
      await fails(connection.run(freezeOwnSshd), "lost", /no answer in 2 s/);
      expect((await quiet).code).toBe(0);
      expect((await connection.run("cat count")).stdout).toBe("ran\n");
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
