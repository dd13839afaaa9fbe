import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import type { Target } from "../../ssh/connection";
import { Pool } from "../../ssh/pool";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";

describeLab("a hardened node", () => {
  let lab: Lab;
  let hostKey: string;
  const pool = new Pool();
  const to = (more: Partial<Target>) => pool.get({ ...lab.node("a").target, hostKey, ...more });
  const failures = async () =>
    (await lab.node("a").root("faillock --user alice")).stdout.match(/ V$/gm)?.length ?? 0;

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "a" }] });
    hostKey = fs.readFileSync(lab.node("a").path("/etc/ssh/ssh_host_ed25519_key.pub"), "utf8").trim();
    const script = fs.readFileSync(path.join(__dirname, "strict-sshd.sh"), "utf8");
    expect(await lab.node("a").root(script)).toMatchObject({ code: 0 });
  });
  afterEach(() => pool.close());
  afterAll(() => lab?.stop());

  test("pam_faillock counts nothing against a user with no password to give", async () => {
    const asRoot = (sudoPassword?: string) =>
      to({ user: "alice", sudoPassword }).run("id -un", { sudo: true });
    for (let run = 0; run < 4; run++) await expect(asRoot()).rejects.toThrow("sudo needs a password");
    expect(await failures()).toBe(0);

    for (let run = 0; run < 4; run++) await expect(asRoot("wrong")).rejects.toThrow("refused the password");
    // The wrong password, and sudo's second prompt.
    expect([1, 2]).toContain(await failures());
    expect((await asRoot("alice-password")).stdout).toBe("root\n");
  });

  test("up gets by with MaxSessions 1", async () => {
    const { host, identityFile, knownHosts = "" } = lab.node("a").target;
    fs.appendFileSync(knownHosts, `[${host}]:2201 ${hostKey}\n`);
    lab.writeFleet({ nodes: { a: { host, port: 2201, identityFile, cuda: "12.4" } } });
    expect(await lab.gpunode(["up", "--yes"])).toMatchObject({ code: 0 });
    expect((await lab.node("a").ssh("nvcc -V", "alice")).stdout).toContain("12.4");
  });

  test("MaxSessions 0 is named", () => expect(to({ port: 2200 }).run("true")).rejects.toThrow("MaxSessions"));

  test("a refused login is reported, though sshd hangs up from then on", async () => {
    let calls = 0;
    // Debian 12's sshd has no PerSourcePenalties, so a relay does the hanging up.
    const relay = net.createServer((caller) => {
      caller.on("error", () => undefined);
      if (calls++ > 0) return void caller.resume().end("Not allowed at this time\r\n");
      const sshd = net.connect(22, lab.node("a").address).on("error", () => undefined);
      caller.pipe(sshd).pipe(caller);
    });
    await once(relay.listen(0, "127.0.0.1"), "listening");
    const { port } = relay.address() as net.AddressInfo;
    try {
      await expect(
        to({ host: "127.0.0.1", port, user: "nobody", waitSeconds: 5 }).run("true"),
      ).rejects.toMatchObject({
        kind: "login",
        message: expect.stringMatching(/refused the login.*PerSourcePenalties/),
      });
      // The pause outlasts the wait, which leaves only the three attempts that every connection gets.
      expect(calls).toBe(3);
    } finally {
      relay.close();
    }
  });
});
