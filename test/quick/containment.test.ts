// The lab must not harm its host. Each load is small and ends by itself, should its limit fail.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { contained, hostEnv, hostScript, run } from "../lab/processes";

describeLab("what runs contained", () => {
  let dir: string;
  const contain = (script: string, limits: NodeJS.ProcessEnv = {}) =>
    run([...contained, "sh", "-c", script], {
      cwd: dir,
      env: { ...hostEnv, GPUNODE_LAB_CACHE: dir, ...limits },
    });
  beforeEach(() => void (dir = fs.mkdtempSync(path.join(os.tmpdir(), "contained-"))));
  afterEach(() => fs.rmSync(dir, { recursive: true }));

  test("has its own process group and session, and gives its status", async () => {
    const script = "unshare --mount-proc cut -d ' ' -f 5,6 /proc/self/stat; exit 7";
    expect(await contain(script)).toEqual({ code: 7, stdout: "1 1\n", stderr: "" });
  });

  test("is killed at the limit of memory, and its cgroups go with it", async () => {
    const take = (size: string) => `dd if=/dev/zero of=/dev/null count=1 bs=${size} 2>/dev/null; echo $?;`;
    const { stdout } = await contain(take("8M") + take("200M"), { GPUNODE_LAB_MEMORY_MB: "61" });
    expect(stdout).toBe("0\n137\n");
    expect((await run(["find", "/sys/fs/cgroup", "-name", "gpunode-lab-61m-*"])).stdout).toBe("");
  });

  test("cannot pass the limit of processes", async () => {
    const script = "for i in $(seq 100); do sleep 20 & echo $i; done";
    const { code, stdout } = await contain(script, { GPUNODE_LAB_TASKS: "30" });
    expect(code).not.toBe(0);
    expect(Number(stdout.trim().split("\n").at(-1))).toBeGreaterThan(10);
    expect(Number(stdout.trim().split("\n").at(-1))).toBeLessThan(30);
  });

  test("is stopped when the labs pass their share of the disk", async () => {
    const grow = "mkdir labs; for i in $(seq 100); do head -c 2M /dev/zero >>labs/file; sleep 0.2; done";
    expect(await contain(grow, { GPUNODE_LAB_DISK_MB: "8" })).toMatchObject({
      code: 70,
      stderr: expect.stringContaining("take more than 8 MB"),
    });
  });

  test("is stopped when the disk is nearly full", async () => {
    expect(await contain("sleep 20", { GPUNODE_LAB_SPARE_MB: "999999999" })).toMatchObject({
      code: 70,
      stderr: expect.stringContaining("less than 999999999 MB free"),
    });
  });

  test("is stopped when the machine is short of memory", async () => {
    expect(await contain("sleep 20", { GPUNODE_LAB_SPARE_MEMORY_MB: "999999999" })).toMatchObject({
      code: 70,
      stderr: expect.stringContaining("less than 999999999 MB of memory available"),
    });
  });

  test("is not stopped by the stand-in for poweroff, which is for nodes alone", async () => {
    const script = `unshare --mount-proc sh ${path.join(__dirname, "../lab/hardware/reboot.sh")}`;
    expect(await contain(script)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not a lab node"),
    });
  });

  test("a test run cannot write to the system's folders or the kernel's settings", async () => {
    const writable =
      "for it in /etc /usr /var/lib /proc/sys/kernel/panic /tmp; do test ! -w $it || echo $it; done";
    const { stdout } = await contain(
      `unshare --mount-proc sh ${__dirname}/../run.sh --contained sh -c '${writable}'`,
    );
    expect(stdout).toBe("/tmp\n");
  });

  test("a node's own files are not written through a link that leaves its disk", async () => {
    const prepare =
      'mkdir -p seed/etc root/etc; echo node >seed/etc/hosts; echo mine >hosts; ln -s "$PWD/hosts" root/etc';
    const { stderr } = await contain(`${prepare}; sh ${hostScript("seed.sh")} "$PWD"`);
    expect(stderr).toContain("leads out of it");
    expect(fs.readFileSync(path.join(dir, "hosts"), "utf8")).toBe("mine\n");
  });
});

describeLab("a node", () => {
  let lab: Lab;
  const node = () => lab.node("node1");
  beforeAll(async () => void (lab = await startLab({ nodes: [{ name: "node1" }] })));
  afterAll(() => lab?.stop());

  test("has no process whose group or session is outside it", async () => {
    const { stdout } = await node().root("cat /proc/[0-9]*/stat | cut -d ' ' -f 5,6");
    expect(stdout).toMatch(/^([1-9]\d* [1-9]\d*\n){3,}$/);
  });

  test("is in the labs' cgroups, however it is entered", async () => {
    const limited = "grep -E '^(0:|.*:(memory|pids)):' /proc/self/cgroup | grep -c /gpunode-lab-";
    const expected = fs.existsSync("/sys/fs/cgroup/cgroup.controllers") ? "1\n" : "2\n";
    for (const it of [node().root(limited), node().ssh(limited)]) expect((await it).stdout).toBe(expected);
  });

  test("sees none of the kernel's memory, log or keys, and has no tmpfs without a limit", async () => {
    const shown = "for it in kcore kmsg keys timer_list; do test ! -f /proc/$it || echo $it; done";
    expect(await node().root(shown)).toMatchObject({ code: 0, stdout: "" });
    const { stdout } = await node().root("grep ' tmpfs ' /proc/mounts");
    expect(stdout).toMatch(/^(.*\bsize=\d{1,6}k\b.*\n){3,}$/);
  });

  test("is not entered once it has ended", async () => {
    await node().stop();
    fs.writeFileSync(path.join(node().machine.dir, "pid"), `${process.pid}\n`);
    await expect(node().initPid()).rejects.toThrow(/is off/);
  });
});
