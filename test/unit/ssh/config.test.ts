import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import fc from "fast-check";
import { resolveTarget } from "../../../ssh/config";
import { describeWith } from "../../programs";

const folder = mkdtempSync(path.join(tmpdir(), "gpunode-ssh-config-"));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name: string, text: string): string {
  const file = path.join(folder, name);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: 0o600 });
  return file;
}

describeWith(["ssh"], "agrees with ssh -G", () => {
  function compare(sshConfig: string, host: string): void {
    const lines = execFileSync("ssh", ["-T", "-G", "-F", sshConfig, host], { encoding: "utf8" }).split("\n");
    const all = (key: string) =>
      lines.filter((it) => it.startsWith(`${key} `)).map((it) => it.slice(key.length + 1));
    const ours = resolveTarget({ host, sshConfig });
    expect({
      host: ours.host,
      port: String(ours.port),
      user: ours.user,
      only: ours.identitiesOnly ? "yes" : "no",
      alias: ours.hostKeyAlias,
      keys: ours.identityFiles,
      known: ours.knownHostsFiles.join(" "),
      jump: ours.jump?.host,
      command: ours.proxyCommand,
      agent: all("identityagent")[0] && ours.agentSocket,
    }).toEqual({
      host: all("hostname")[0],
      port: all("port")[0],
      user: all("user")[0],
      only: all("identitiesonly")[0],
      alias: all("hostkeyalias")[0],
      keys: all("identityfile").filter((it) => !it.startsWith("~/.ssh/id_")),
      known: all("userknownhostsfile")[0],
      jump: all("proxyjump")[0],
      command: all("proxycommand")[0],
      agent: all("identityagent")[0],
    });
  }

  write("conf.d/10-a.conf", "Host included\n  Port 2010\nHost never\n  Port 1\n");
  write("conf.d/20-b.conf", "Host included\n  Port 2020\n  User second\n");
  write("conf.d/.hidden.conf", "Port 9\n");
  const inner = write("inner", "User inner\nHost *\n  Port 2030\n");
  const site = write(
    "site",
    `Include ${folder}/conf.d/*.conf ${folder}/absent
Host gpu0? !gpu09
  HostName %h.Lab.example  # the lab
  user=admin
  IdentityFile "/keys/with space"
  IdentitiesOnly yes
Host nested
  Include ${inner}
  HostKeyAlias Shared
Host behind
  ProxyJump bastion
  ProxyCommand ignored
Host piped
  ProxyCommand sh -c 'nc "a=b" 22'
Host bastion
  ProxyJump none
Host CamelCase\r
  Port = 2040\r
Match host *.lab.example !originalhost gpu02 user admin
  Port 2050
Match final host late.example
  User late
Host late
  HostName late.example
Host *
  IdentityFile /keys/all
  UserKnownHostsFile /known/%h-%p-%r-%n-%u-%% /known/%C-%L-%i
`,
  );

  test.each(
    "gpu01 gpu02 gpu0 gpu09 gpu011 included nested behind piped CamelCase camelcase late other".split(" "),
  )("on %s", (host) => compare(site, host));

  test.each([
    "IdentityAgent /x/Group\\ C/agent.sock",
    "IdentityFile '/a b'",
    "User a#b",
    "ProxyJump None\nProxyJump other",
    "Host n\nProxyJump a#b",
    "ProxyCommand NONE",
    "CanonicalizeHostname yes\nMatch canonical\nPort 2",
    "CanonicalizeHostname no\nMatch canonical\nPort 2",
    "Match host=n\nPort 2",
  ])("on %j", (text) => compare(write("words", `UserKnownHostsFile /known\n${text}\n`), "n"));

  test("on generated words", () => {
    const word = fc.array(fc.constantFrom(..."a#=\\'\"", "\\ ", "' '", '"\t#"', " #"), { maxLength: 6 });
    fc.assert(
      fc.property(word, (parts) => {
        const sshConfig = write("word", `UserKnownHostsFile /known\nIdentityFile /${parts.join("")}\n`);
        const { status, stdout, stderr } = spawnSync("ssh", ["-TG", "-F", sshConfig, "n"], {
          encoding: "utf8",
        });
        fc.pre(!stderr.includes("extra arguments"));
        const ours = () => resolveTarget({ host: "n", sshConfig }).identityFiles;
        if (status === 0) expect(ours()).toEqual([/^identityfile (.*)$/m.exec(stdout)?.[1]]);
        else expect(ours).toThrow(/closing quote/);
      }),
      { seed: 22, numRuns: 80 },
    );
  });

  test("on generated configs", () => {
    const pattern = fc.stringMatching(/^!?[ab*?]{1,3}$/);
    const patterns = fc.array(pattern, { minLength: 1, maxLength: 3 });
    const line = fc.oneof(
      patterns.map((it) => `Host ${it.join(" ")}`),
      fc
        .tuple(fc.constantFrom("host", "!host", "originalhost", "user"), patterns)
        .map(([on, it]) => `Match ${on} ${it.join(",")}`),
      fc.constantFrom(
        "Port 1",
        "port=2",
        "User a",
        "USER b",
        "HostName %hb",
        "hostname A",
        "IdentityFile /a",
      ),
      fc.constantFrom(`Include ${inner}`, "IdentityFile /b", "# Port 3", ""),
    );
    fc.assert(
      fc.property(
        fc.array(line, { minLength: 4, maxLength: 14, size: "max" }),
        fc.stringMatching(/^[ab]{1,3}$/),
        (lines, host) =>
          compare(write("generated", ["UserKnownHostsFile /known", ...lines].join("\n")), host),
      ),
      { seed: 22, numRuns: 100 },
    );
  });
});

// OpenSSH does this from 9.9 on.
test("Include expands variables and tokens", () => {
  process.env.SITE_FOLDER = folder;
  write("for-n.example", "Port 2060\n");
  const sshConfig = write("expanded", "HostName n.example\nInclude ${SITE_FOLDER}/for-%h\n");
  expect(resolveTarget({ host: "n", sshConfig }).port).toBe(2060);
});

test("the target beats the config", () => {
  const sshConfig = write("beaten", "Port 1\nUser a\nIdentityFile /k/%r@%h:%p\nUserKnownHostsFile /a\n");
  expect(
    resolveTarget({ host: "n", port: 2, user: "b", identityFile: "/own", knownHosts: "/b", sshConfig }),
  ).toMatchObject({
    port: 2,
    user: "b",
    identityFiles: ["/own", "/k/b@n:2"],
    knownHostsFiles: ["/b"],
  });
});

test("a chain of jump hosts is followed, the first one's own too", () => {
  const sshConfig = write("chain", "Host n\nProxyJump a,me@[::1]:2200\nHost a\nProxyJump outer\nPort 7\n");
  expect(resolveTarget({ host: "n", sshConfig }).jump).toMatchObject({
    host: "::1",
    user: "me",
    port: 2200,
    jump: { host: "a", port: 7, jump: { host: "outer", jump: undefined } },
  });
});

test("Match exec is never run, and its block is left out", () => {
  const sshConfig = write("exec", `Match exec "touch ${folder}/ran"\nPort 1\nMatch !exec false\nPort 2\n`);
  expect(resolveTarget({ host: "n", sshConfig })).toMatchObject({
    port: 22,
    undecided: [`${sshConfig}:1`, `${sshConfig}:3`],
  });
  expect(existsSync(`${folder}/ran`)).toBe(false);
});

test.each([
  ["\nPort ssh", "n", /bad:2: the port must be a number/],
  ['\n\nIdentityFile "open', "n", /bad:3: IdentityFile lacks/],
  ["User", "n", /bad:1: User lacks a value/],
  ["IdentityFile /%z", "n", /bad:1: %z is not a token/],
  ["Include ${NOT_SET}/a", "n", /bad:1: the variable NOT_SET is not set/],
  ["ProxyJump bastion", "n", /bad:1: ProxyJump goes round in a circle/],
  [`Include ${folder}/bad`, "n", /bad:1: Include goes round in a circle/],
  ["ProxyCommand nc %h %p", "a;id", /not safe in a ProxyCommand/],
  ["", "-oPort=1", /is not a host/],
  ["", "", /is not a host/],
])("refuses %j for %j", (text, host, message) => {
  expect(() => resolveTarget({ host, sshConfig: write("bad", text) })).toThrow(
    expect.objectContaining({ kind: "config", message: expect.stringMatching(message) }),
  );
});

test("a config that is named must exist", () => {
  expect(() => resolveTarget({ host: "n", sshConfig: `${folder}/absent` })).toThrow(
    /Cannot read the ssh config/,
  );
});

test("loads no SSH client", () => {
  jest.isolateModules(() => {
    jest.doMock("ssh2", () => {
      throw new Error("ssh2 was loaded");
    });
    expect(() => jest.requireActual("../../../ssh/config")).not.toThrow();
    expect(() => jest.requireActual("../../../ssh/handshake")).toThrow(/was loaded/);
  });
});
