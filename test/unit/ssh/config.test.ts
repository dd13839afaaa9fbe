import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { describeClient, parseConfig, resolveTarget } from "../../../ssh/openssh/config";
import { describeSamples, samplesFolder } from "../../samples";

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "ssh-config-"));
afterAll(() => fs.rmSync(folder, { recursive: true }));

function write(name: string, text: string): string {
  const file = path.join(folder, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text.replaceAll("$DIR", folder), { mode: 0o600 });
  return file;
}

test("a target's own values beat the config", async () => {
  const sshConfig = write(
    "own",
    "Port 1\nUser a\nUserKnownHostsFile /a\nGlobalKnownHostsFile /g\nHostName %h.lab",
  );
  expect(
    await resolveTarget({ host: "n", port: 2, user: "b", knownHosts: "/100% b", sshConfig }),
  ).toMatchObject({
    host: "n.lab",
    port: 2,
    user: "b",
    knownAs: "[n.lab]:2",
    knownHostsFiles: ["/100% b", "/g"],
  });
});

test("jump hosts come out as they were written", () => {
  const hop = fc.record({
    host: fc.constantFrom("a", "gate+b", "10.0.0.1", "fe80::1"),
    user: fc.constantFrom(undefined, "me", "me@corp.example"),
    port: fc.option(fc.integer({ min: 1, max: 65535 }), { nil: undefined }),
  });
  fc.assert(
    fc.property(fc.array(hop, { minLength: 1, maxLength: 4 }), (hops) => {
      const written = hops.map(
        ({ host, user, port }) =>
          `${user ? `${user}@` : ""}${host.includes(":") ? `[${host}]` : host}${port ? `:${port}` : ""}`,
      );
      expect(parseConfig(`proxyjump ${written.join()}\n`, { host: "n" }).jumps).toEqual(hops);
    }),
    { seed: 13 },
  );
});

test.each(["-oProxyCommand=id", "", "a b", "a\nb", "$(id)", "a;b"])("%j is no host", (host) =>
  expect(resolveTarget({ host })).rejects.toMatchObject({
    kind: "config",
    message: expect.stringContaining("is not a host"),
  }),
);

test.each([
  ["Port 22\nPrt 22", /bad: line 2: Bad configuration option: prt/],
  ["Port many", /bad line 1: Bad port/],
])("a fault in the config is named with its place: %j", (text, message) =>
  expect(resolveTarget({ host: "n", sshConfig: write("bad", text) })).rejects.toMatchObject({
    kind: "config",
    message: expect.stringMatching(message),
  }),
);

test("a word counts in a file that is included for another host, and not in a comment", async () => {
  write("included", "ControlPath /x");
  const sshConfig = write("including", "# ProxyJump a\nHost other\nInclude $DIR/included");
  const client = await describeClient({ host: "n", sshConfig });
  expect([client.mentions(/controlpath/i), client.mentions(/proxyjump/i)]).toEqual([true, false]);
});

describeSamples("real ssh configs", () => {
  interface Sample {
    kind: string;
    input: Record<string, string>;
    expected: { host: string; hostname: string; user: string; port: number; proxycommand?: string }[];
  }

  test("validate reads them as ssh does", async () => {
    const all = JSON.parse(fs.readFileSync(path.join(samplesFolder, "unanswered.json"), "utf8")) as Sample[];
    const samples = all.filter((it) => it.kind === "sshconfig");
    expect(samples).toHaveLength(2);
    for (const { input, expected } of samples) {
      for (const [name, text] of Object.entries(input)) write(name, text);
      const sshConfig = path.join(folder, "config");
      const nodes = Object.fromEntries(expected.map(({ host }, i) => [`n${i}`, { host }]));
      const fleet = write("fleet.yaml", JSON.stringify({ sshConfig, nodes }));
      const gpunode = path.join(__dirname, "../../../bin/gpunode");
      const { stdout, status } = spawnSync(gpunode, ["validate", "--json", "--fleet", fleet], {
        encoding: "utf8",
      });
      expect(status).toBe(0);
      for (const [i, { host, hostname, port, proxycommand, ...sample }] of expected.entries()) {
        // Where a config names no user, the sample has the one who recorded it.
        const user = sample.user === "root" ? os.userInfo().username : sample.user;
        expect(JSON.parse(stdout).nodes[i]).toMatchObject({ host: hostname, user, port });
        const bySsh = execFileSync("ssh", ["-GT", "-F", sshConfig, host], { encoding: "utf8" }).split("\n");
        expect(bySsh).toEqual(
          expect.arrayContaining([`hostname ${hostname}`, `user ${user}`, `port ${port}`]),
        );
        expect((await resolveTarget({ host, sshConfig, user: sample.user })).proxyCommand).toBe(proxycommand);
      }
    }
  });
});
