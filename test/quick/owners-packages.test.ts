// gpunode removes a package only while it is its own. The owner goes on using apt between two runs.
import { type Lab, startLab } from "../lab";
import { DriverNode } from "../lab/driver-change";
import { describeLab } from "../lab/jest";
import { buildPackage, halfConfigured } from "../lab/owners-apt";

const app = (...packages: string[]) => ({
  cuda: "12.4",
  driver: "570",
  apps: { app: { folder: "file:///etc/skel", build: 'touch "$OUT/built"', check: "true", packages } },
});
/** As a run leaves it that was cut off, or that an earlier release gave up. */
const unfinished = (...names: string[]): string => `cd /var/lib/gpunode; : >records/apt-running
  printf '%s\\n' ${names.join(" ")} | tee last-transaction >>installed-packages`;

describeLab("the owner's packages", () => {
  let lab: Lab;
  let node: DriverNode;
  const installed = async (...names: string[]) =>
    (await node.sh(`dpkg-query -W -f '\${Status} \${Package}\\n' | awk '$3 == "installed" { print $4 }'`))
      .split("\n")
      .filter((it) => names.includes(it));

  beforeAll(async () => {
    lab = await startLab({ nodes: [{ name: "node1", driver: "none" }] });
    node = new DriverNode(lab, "node1");
    expect(await node.up(app("jq"))).toMatchObject({ status: "done" });
  });
  afterAll(async () => {
    node?.close();
    await lab?.stop();
  });

  test("an installation that was cut off is finished, and what that adds is ours", async () => {
    await node.sh(`cd /tmp; apt-get download file; dpkg --unpack file_*.deb
      ${unfinished("file", "libmagic1", "libmagic-mgc")}`);
    await node.up(app("jq", "file"));
    expect(node.said).toContain("finishing an interrupted installation");
    expect(await node.sh("dpkg --audit; grep magic /var/lib/gpunode/installed-packages")).toBe(
      "libmagic-mgc\nlibmagic1",
    );
  });

  test("`up` and pruning take none that the owner installed after a run of ours failed", async () => {
    await node.sh(`dpkg --purge --force-depends cuda-cccl-12-4
      ${unfinished("cuda-cccl-12-4", "hello")}; apt-get install -qy cuda-cccl-12-4 hello`);
    const plan = await node.plan({ cuda: "12.8", driver: "570" });
    await node.stage(plan);
    await node.activate(plan, { keep: 1 });
    expect(await installed("cuda-cccl-12-4", "cuda-nvcc-12-4", "hello")).toEqual(["cuda-cccl-12-4", "hello"]);
  });

  test("destroy keeps what the owner installed, asked for or holds, and repairs nothing of theirs", async () => {
    await node.sh(`apt-get install -qy libonig5; apt-mark hold libmagic-mgc
      ${unfinished("bc", "time")}; apt-get install -qy bc
      cd /tmp; apt-get download time; dpkg -i time_*.deb
      ${buildPackage("site-tool", { fields: "Depends: nano\\n" })}; dpkg -i --force-depends /tmp/site-tool.deb
      ${halfConfigured}`);
    expect(await node.destroy()).toMatchObject({ status: "done" });
    const owners = ["bc", "cuda-cccl-12-4", "hello", "libmagic-mgc", "libonig5", "site-tool", "time"];
    const others = ["cuda-nvcc-12-8", "file", "jq", "libcuda1", "libjq1", "libmagic1", "nano"];
    expect(await installed(...owners, ...others)).toEqual(owners);
  });

  test("destroy has advised a reboot, since the driver that it removed is still loaded", async () => {
    expect(await node.sh("cat /sys/module/nvidia/version")).toMatch(/^570\./);
    expect(node.said.join("\n")).toContain("its module is still loaded: reboot the node");
  });
});
