// Nodes that an audit cannot read, or not all of.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { probeForAudit } from "../../audit/probe";
import type { Target } from "../../ssh/connection";
import { Pool } from "../../ssh/pool";
import { type Lab, startLab } from "../lab";
import { canHangMounts, hangMount } from "../lab/hung-mount";
import { describeLab } from "../lab/jest";

/** Where a node must be read although something hangs, or must answer at all, the limit is generous. */
const [shortMs, longMs] = [8000, 60_000];
const mounts = { local: "/usr/local", opt: "/opt", toolkit: "/srv/tool kits", home: "/home/bob" };

/** A login for each, whose shell or `gcc` is this script. */
const shells = {
  rc: "exec sleep 4242",
  binary: "head -c 3000 /dev/urandom; printf '\\0'",
  flood: "exec yes",
  greedy: 'read -r line; exec /bin/sh "$@"',
  closed: "echo This account is not available.",
};
const tools = {
  stuck: ["gcc", "trap '' TERM; sleep 4242"],
  endless: ["awk", "exec yes"],
  half: ["ldconfig", "kill -KILL $PPID"],
} as const;

describeLab("a node that cannot be read", () => {
  const pool = new Pool();
  const servers: Server[] = [];
  let lab: Lab;

  async function asRoot(name: string, script: string, ...args: string[]): Promise<string> {
    const result = await lab.node(name).root(script, args);
    expect(result).toMatchObject({ code: 0 });
    return result.stdout;
  }

  function read(name: string, target: Partial<Target>, timeoutMs: number): ReturnType<typeof probeForAudit> {
    return probeForAudit(pool.get({ ...lab.node(name).target, ...target }), { toolkitPaths: [], timeoutMs });
  }

  async function serve(greet: (socket: Socket) => void): Promise<Partial<Target>> {
    const server = createServer((socket) => greet(socket.on("error", () => undefined).unref()));
    servers.push(server);
    await once(server.listen(0, "127.0.0.1"), "listening");
    return { host: "127.0.0.1", port: (server.address() as AddressInfo).port };
  }

  /** The processes of all users but root, less sshd's, once they have had time to end. */
  async function leftOn(name: string): Promise<string> {
    // Read from outside, since a command on the node would hang on its mount.
    const pid = await lab.node(name).initPid();
    const proc = `/proc/${pid}/root/proc`;
    for (let tries = 0; ; tries++) {
      const ids = fs.readdirSync(proc).filter((it) => /^\d+$/.test(it));
      const states = await Promise.all(
        ids.map((it) => fs.promises.readFile(`${proc}/${it}/status`, "utf8").catch(() => "")),
      );
      const left = states
        .filter((it) => /^Uid:\t[1-9]/m.test(it) && !/^(Name:\tsshd|State:\tZ)/m.test(it))
        .map((it) => it.split("\n")[0])
        .join();
      if (left === "" || tries === 50) return left;
      await sleep(100);
    }
  }

  beforeAll(async () => {
    const names = ["node", ...(canHangMounts ? Object.keys(mounts) : [])];
    lab = await startLab({ nodes: names.map((name) => ({ name })) });
    const addLogin = `useradd -p '*' -s "/home/$1/shell" "$1" && mkdir -p "/home/$1/bin" && cp -r /home/alice/.ssh "/home/$1" &&
      printf '#!/bin/sh\\n%s\\n' "$2" >"/home/$1/shell" && printf '#!/bin/sh\\n%s\\n' "$4" >"/home/$1/bin/$3" &&
      chmod +x "/home/$1/shell" "/home/$1/bin/$3" && chown -R "$1" "/home/$1"`;
    for (const [user, shell] of Object.entries(shells))
      await asRoot("node", addLogin, user, shell, "none", "");
    for (const [user, [tool, script]] of Object.entries(tools)) {
      await asRoot("node", addLogin, user, 'PATH=$HOME/bin:$PATH exec /bin/sh "$@"', tool, script);
    }
  });
  afterAll(async () => {
    pool.close();
    for (const server of servers) server.close();
    await lab?.stop();
  });

  test("a dead, refusing or babbling one gives the finding that says why", async () => {
    const dead = await serve(() => undefined);
    servers.pop()?.close();
    const babbler = await serve((socket) => socket.end(randomBytes(100_000)));
    const cases: [Partial<Target>, object][] = [
      [dead, { code: "node-unreachable", evidence: [expect.stringContaining("refused")] }],
      [babbler, { code: "node-unreachable" }],
      [{ knownHosts: "/dev/null" }, { code: "node-host-key", actual: "an unknown one" }],
      [{ user: "nobody" }, { code: "node-login-failed" }],
      [
        { user: "closed" },
        { code: "node-login-failed", evidence: [expect.stringContaining("not available")] },
      ],
      [
        { user: "greedy" },
        { code: "node-login-failed", evidence: [expect.stringContaining("reads its input")] },
      ],
      [{ user: "binary" }, { code: "node-output", actual: "bytes that are not text" }],
      [{ user: "flood" }, { code: "node-output", actual: "more than 4 MiB" }],
      [{ user: "endless" }, { code: "node-output", actual: "more than 4 MiB" }],
      [
        { user: "half" },
        { code: "node-output", evidence: ["It was reading the loader's cache.", expect.any(String)] },
      ],
      [{ user: "alice" }, { facts: { os: "debian12" }, findings: [] }],
    ];
    const results = await Promise.all(cases.map(([target]) => read("node", target, longMs)));
    expect(results).toMatchObject(cases.map(([, expected]) => expected));
    expect(await leftOn("node")).toBe("");
  });

  test("whatever hangs costs one try and one finding, and no script of gpunode's is left", async () => {
    let calls = 0;
    const silent = await serve(() => calls++);
    const hung = (subject: string): object => ({ code: "mount-hung", subject });
    const cases: [string, Partial<Target>, object][] = [
      ["node", silent, { code: "node-timeout", actual: expect.stringContaining("no SSH handshake") }],
      ["node", { user: "rc" }, { code: "node-timeout", actual: expect.stringContaining("after the login") }],
      ["node", { user: "stuck" }, { code: "node-timeout", actual: "stuck at the programs in PATH" }],
    ];
    const removals = [];
    if (canHangMounts) {
      await asRoot("toolkit", 'ln -s "$1/12.4" /usr/local/cuda-12.4', mounts.toolkit);
      // By default pam_motd and bash search /usr/local first, and so hang before gpunode runs anything.
      await asRoot(
        "local",
        "rm -r /etc/update-motd.d && echo PATH=/usr/bin:/usr/local/bin >/etc/environment",
      );
      await asRoot("home", "useradd bob");
      for (const [name, folder] of Object.entries(mounts))
        removals.push(await hangMount(lab.node(name), folder));
      cases.push(
        ["local", {}, hung("/usr/local")],
        [
          "opt",
          {},
          {
            ...hung("/opt"),
            evidence: ["It was reading /opt.", "The fuse.dead mount at /opt does not answer."],
          },
        ],
        [
          "toolkit",
          {},
          { ...hung(mounts.toolkit), fix: expect.stringContaining("umount -f -l '/srv/tool kits'") },
        ],
      );
    }
    const [results, home] = await Promise.all([
      Promise.all(cases.map(([name, target]) => read(name, target, shortMs))),
      canHangMounts && read("home", {}, longMs),
    ]);
    expect(results).toMatchObject(cases.map(([, , expected]) => expected));
    expect(calls).toBe(1);
    if (canHangMounts)
      expect(home).toMatchObject({ facts: { os: "debian12" }, findings: [hung("/home/bob")] });
    // As with plain ssh, nothing can stop a login shell that hangs before it has started the command.
    const ownedByRc = `for it in /proc/[0-9]*; do [ "$(stat -c %U "$it")" = rc ] && [ "$(cat "$it/comm")" = sleep ] && kill "\${it#/proc/}" && echo ended; done; true`;
    expect(await asRoot("node", ownedByRc)).toBe("ended\n");
    for (const name of new Set([...cases.map(([it]) => it), canHangMounts ? "home" : "node"])) {
      expect([name, await leftOn(name)]).toEqual([name, ""]);
    }
    for (const remove of removals) await remove();
  });
});
