// `cuda: none`: a node with a verified driver and no toolkit, as a container host is.
import fs from "node:fs";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";

describeLab("a node with a driver and no toolkit", () => {
  let lab: Lab;
  const node = () => lab.node("node1");
  const fleet = (own: object) =>
    lab.writeFleet({
      defaults: { cuda: "12.4", cudnn: "9", openblas: "none", driver: "550" },
      nodes: { node1: { host: node().address, ...own } },
    });
  const json = async (...args: string[]) => {
    const { stdout, stderr } = await lab.gpunode([...args, "--json"]);
    return JSON.parse(stdout).nodes?.[0] ?? stderr;
  };
  const sh = async (script: string) => (await node().root(script)).stdout.trim();
  const toolkitTraces =
    "grep -ls gpunode /etc/environment /etc/profile.d/* /etc/ld.so.conf.d/*; ls /opt/gpunode/current/cuda";

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1", driver: "none" }] });
  });
  afterAll(() => lab?.stop());

  test("up installs the driver alone, and verifies it with a kernel", async () => {
    fleet({ cuda: "none" });
    expect(await json("up", "--yes")).toMatchObject({
      status: "verified",
      verification: { gpus: [{ status: "passed", detail: expect.stringContaining("the driver compiled") }] },
    });
    expect(
      await sh(
        "systemctl is-active nvidia-persistenced; dpkg -l | grep -cE ' (cuda-(nvcc|cudart)|libcudnn)'",
      ),
    ).toBe("active\n0");
    expect(await sh(`${toolkitTraces}; ls -d /usr/local/cuda*`)).toBe("");
    expect(await json("plan")).toMatchObject({ status: "up-to-date", cuda: null, cudnn: null });
    expect(await json("audit")).toMatchObject({ findings: [] });
  });

  test("a disabled service is enabled again, and the driver is not installed again for it", async () => {
    await sh("systemctl disable --now nvidia-persistenced");
    expect((await json("plan")).differences).toMatchObject([
      { recipe: "persistence", kind: "service", expected: "enabled" },
      { recipe: "persistence", kind: "service", expected: "active" },
    ]);
    const { stdout, stderr } = await lab.gpunode(["up", "--yes"]);
    expect(stdout + stderr).toContain("enable nvidia-persistenced");
    expect(stdout + stderr).not.toContain("install driver");
    expect(
      await sh("systemctl is-enabled nvidia-persistenced; systemctl is-active nvidia-persistenced"),
    ).toBe("enabled\nactive");
  });

  test("a GPU that computes wrongly fails", async () => {
    const faults = node().path("/etc/gpunode-lab/faults");
    fs.writeFileSync(faults, `${await sh("cut -d' ' -f1 /etc/gpunode-lab/gpus")} wrong-result\n`);
    expect(await json("verify")).toMatchObject({
      status: "failed",
      verification: { gpus: [{ detail: expect.stringContaining("Wrong result") }] },
    });
    fs.writeFileSync(faults, "");
    expect(await json("verify")).toMatchObject({ status: "verified" });
  });

  test("a toolkit can be added, and rollback takes it out of users' environment again", async () => {
    expect(await json("upgrade", "--cuda", "12.4", "--yes")).toMatchObject({ status: "verified" });
    expect(await sh(toolkitTraces)).toContain("/etc/environment");
    expect(await json("rollback", "--yes")).toMatchObject({ status: "verified" });
    expect(await sh(toolkitTraces)).toBe("");
    expect(await json("plan")).toMatchObject({ status: "up-to-date", cuda: null });
    expect(await json("audit")).toMatchObject({ findings: [] });
  });
});
