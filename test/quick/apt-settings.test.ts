import { hasWork } from "../../plan/plan-fleet";
import { type Lab, startLab } from "../lab";
import { DriverNode } from "../lab/driver-change";
import { describeLab } from "../lab/jest";

const on =
  `Purge AutomaticRemove Assume-No Trivial-Only Simulate Download-Only Print-URIs Fix-Missing Only-Upgrade
  ReInstall Mark-Auto force-yes allow-remove-essential allow-change-held-packages Show-Versions`.split(/\s+/);
const settings = [
  ...on.map((it) => `APT::Get::${it} "true";`),
  ...["Upgrade", "Download", "Remove"].map((it) => `APT::Get::${it} "false";`),
  'APT::Install-Suggests "true"; APT::Cache::AllVersions "false"; quiet "2";',
  'APT::Default-Release "bookworm";',
].join("\n");

const install = (name: string, fields = ""): string => `mkdir -p /tmp/${name}/DEBIAN
  printf 'Package: ${name}\\nVersion: 1\\nArchitecture: all\\nMaintainer: owner\\nDescription: x\\n${fields}' >/tmp/${name}/DEBIAN/control
  dpkg-deb -b /tmp/${name} && dpkg -i /tmp/${name}.deb`;

describeLab("what the owner has set up", () => {
  let lab: Lab;
  const nodes: DriverNode[] = [];
  const open = (name: string): DriverNode => nodes[nodes.push(new DriverNode(lab, name)) - 1];

  beforeAll(async () => {
    lab = await startLab({
      nodes: [
        { name: "configured", os: "ubuntu22.04", driver: "550.40.07" },
        { name: "b200", os: "ubuntu22.04", gpus: ["B200"], driver: "none" },
      ],
    });
  });
  afterAll(async () => {
    for (const node of nodes) node.close();
    await lab?.stop();
  });

  test("apt.conf changes neither the guards nor what is installed and removed", async () => {
    const node = open("configured");
    const to13 = { cuda: 13, replaceDriver: true };
    await node.sh(`${install("orphan")}; apt-mark auto orphan
      ${install("owners-tool", "Depends: nvidia-utils-550\\n")}
      echo '${settings}' >/etc/apt/apt.conf.d/99owner`);
    expect(await node.up({})).toMatchObject({ status: "done", verification: { status: "verified" } });
    await expect(node.plan(to13)).rejects.toThrow("would also remove: owners-tool.");
    await node.sh("dpkg -r owners-tool");
    expect(await node.up(to13)).toMatchObject({ status: "done", verification: { status: "verified" } });
    expect(await node.running()).toBe("580.95.05 13.0.2");
    expect(await node.sh("dpkg -s orphan")).toContain("install ok installed");
  });

  test("Fabric Manager with no NVSwitch on the bus is left alone, then follows the driver to a new name", async () => {
    const node = open("b200");
    const on570 = { cuda: 12.8, driver: 570 };
    await node.up(on570);
    await node.sh(`apt-get install -y nvidia-fabricmanager-570=$(cat /sys/module/nvidia/version)-1
      systemctl enable --now nvidia-fabricmanager`);
    expect(hasWork(await node.plan(on570))).toBe(false);

    const on580 = { cuda: 12.8, driver: 580, replaceDriver: true };
    expect(await node.up(on580)).toMatchObject({ status: "done", verification: { status: "verified" } });
    expect(await node.packages()).toMatch(
      /^ii nvidia-fabricmanager 580\.95\.05[^]*active:\nnvidia-fabricmanager\.service/m,
    );
    expect(hasWork(await node.plan(on580))).toBe(false);
  });
});
