import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import YAML from "yaml";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";

const command = ["-r", require.resolve("tsx/cjs"), path.join(__dirname, "../lab/command.ts")];

describeLab("a lab", () => {
  let lab: Lab;
  const onNode = async (name: string, script: string) => {
    const result = await lab.node(name).root(script);
    expect(result).toMatchObject({ code: 0 });
    return result.stdout.trim();
  };

  beforeAll(async () => {
    lab = await startLab({
      nodes: [
        { name: "ready", gpus: ["8.6", "H100"], nvswitch: true },
        { name: "fresh", nouveau: true, compiler: false },
        {
          name: "odd",
          gpus: ["K40c"],
          driver: "none",
          secureBoot: true,
          os: "ubuntu14.04",
          machine: "ppc64le",
        },
      ],
    });
  });
  afterAll(() => lab?.stop());

  test("lets admin use sudo, and alice not", async () => {
    expect(await lab.node("ready").ssh("sudo -n id -u")).toEqual({ code: 0, stdout: "0\n", stderr: "" });
    const alice = await lab.node("ready").ssh("id -un; sudo -n true", "alice");
    expect(alice).toMatchObject({ code: 1, stdout: "alice\n" });
  });

  test("writes a fleet file that names its nodes and its repository", () => {
    expect(YAML.parse(fs.readFileSync(path.join(lab.dir, "fleet.yaml"), "utf8"))).toMatchObject({
      defaults: { user: "admin", cuda: 12.4, repository: { url: `${lab.url}/cuda/repos/{distro}/{arch}` } },
      nodes: { fresh: { host: lab.node("fresh").address, port: 22 } },
    });
  });

  test("keeps nodes from the network and the kernel of this machine", async () => {
    const routes = await onNode("ready", "tail -n +2 /proc/net/route | cut -f 1,3,8");
    expect(routes).toBe("eth0\t00000000\t00FFFFFF");
    const status = await lab.node("ready").ssh("sudo awk '/CapBnd/ { print $2 }' /proc/self/status");
    const held = BigInt(`0x${status.stdout.trim()}`);
    const dangerous = { net_admin: 12n, sys_module: 16n, sys_admin: 21n, sys_boot: 22n, mknod: 27n };
    expect(Object.entries(dangerous).filter(([, bit]) => (held >> bit) & 1n)).toEqual([]);
    expect(await onNode("ready", "grep ' /proc/sys ' /proc/mounts")).toMatch(/ proc ro,/);
    expect(await onNode("ready", "find /dev -type b")).toBe("");
  });

  test("shows the cards on the PCI bus, among other devices", async () => {
    const list = "cd /sys/bus/pci/devices; for d in *; do echo $d $(cat $d/vendor $d/device $d/class); done";
    expect((await onNode("ready", list)).split("\n")).toEqual(
      expect.arrayContaining([
        "0000:03:00.0 0x1a03 0x2000 0x030000",
        "0000:05:00.0 0x10de 0x22a3 0x068000",
        "0000:3b:00.0 0x10de 0x2204 0x030000",
        "0000:3b:00.1 0x10de 0x1aef 0x040300",
        "0000:3c:00.0 0x10de 0x2330 0x030200",
      ]),
    );
  });

  test("answers nvidia-smi's queries while the module is loaded", async () => {
    const query = "nvidia-smi --query-gpu=pci.bus_id,compute_cap,memory.total --format=csv,noheader,nounits";
    expect(await onNode("ready", query)).toBe("00000000:3B:00.0, 8.6, 24576\n00000000:3C:00.0, 9.0, 81559");
    const apps = "nvidia-smi --query-compute-apps=gpu_bus_id,pid --format=csv,noheader";
    expect(await onNode("ready", apps)).toBe("");
    const busy = `echo 0000:3c:00.0 busy >/etc/gpunode-lab/faults; ${apps}; rm /etc/gpunode-lab/faults`;
    expect(await onNode("ready", busy)).toBe("00000000:3C:00.0, 4242");

    await onNode("ready", "modprobe -r nvidia && test ! -e /proc/driver/nvidia/version");
    expect(await lab.node("ready").root(query)).toMatchObject({
      code: 9,
      stdout: expect.stringContaining("couldn't communicate"),
    });
    expect(await onNode("ready", "modprobe nvidia && cat /sys/module/nvidia/version")).toMatch(/^570\./);
  });

  test("takes the OS, the machine and Secure Boot from the spec", async () => {
    const facts = ". /etc/os-release; echo $ID $VERSION_ID $(uname -rm) $(od -An -tu1 /sys/firmware/efi/*/*)";
    expect(await onNode("odd", facts)).toBe("ubuntu 14.04 6.1.0-lab1-amd64 ppc64le 6 0 0 0 1");
    const dir = "/lib/modules/6.1.0-lab1-amd64/updates/dkms";
    const load = await lab.node("odd").root(`mkdir -p ${dir}; touch ${dir}/nvidia.ko; modprobe nvidia`);
    expect(load.stderr).toContain("Key was rejected");
  });

  test("keeps a bare node bare, until apt installs from Debian", async () => {
    const tools = "for it in curl wget gpg python3 lspci gcc nvidia-smi; do command -v $it || true; done";
    expect(await onNode("fresh", tools)).toBe("");
    await onNode("fresh", "apt-get update --error-on=any && apt-get install -y kmod hello");
    expect(await onNode("fresh", "hello")).toBe("Hello, world!");
    expect(lab.requests()).toContainEqual(expect.stringMatching(/^\/debian\/pool\/main\/h\/hello\//));
    // kmod has not replaced the stand-in.
    expect((await lab.node("fresh").root("modprobe -r nouveau")).stderr).toContain("nouveau is in use");
  });

  test("boots the newest kernel, and nouveau until the initramfs blacklists it", async () => {
    const node = lab.node("fresh");
    const state = "echo $(uname -r) $(ls /sys/module)";
    const bootId = () => onNode("fresh", "cat /proc/sys/kernel/random/boot_id");
    const first = await bootId();
    await onNode("fresh", "echo blacklist nouveau >/etc/modprobe.d/off.conf");
    await node.reboot();
    expect(await onNode("fresh", state)).toBe("6.1.0-lab1-amd64 nouveau");
    const second = await bootId();
    expect(second).not.toBe(first);

    await onNode("fresh", "touch /boot/vmlinuz-6.1.0-lab2-amd64 && update-initramfs -u");
    expect((await node.ssh("/sbin/reboot", "alice")).stderr).toContain("Access denied");
    expect((await node.ssh("sudo systemctl reboot")).code).toBe(0);
    let now;
    do now = await node.ssh("cat /proc/sys/kernel/random/boot_id");
    while (now.code !== 0 || now.stdout.trim() === second);
    expect(await onNode("fresh", state)).toBe("6.1.0-lab2-amd64");
  });

  test("keeps the disk and enabled units through a power cut", async () => {
    const node = lab.node("odd");
    expect((await node.root("systemctl enable thing")).code).toBe(1);
    await onNode("odd", "touch /etc/systemd/system/thing.service && systemctl enable thing");
    expect(await node.root("systemctl is-active thing")).toMatchObject({ code: 3, stdout: "inactive\n" });
    await node.stop();
    expect((await node.ssh("true")).code).toBe(255);
    await node.start();
    expect((await node.ssh("systemctl is-active thing")).stdout).toBe("active\n");
  });

  test("has one disk, whose absolute links stay on the node when seen from here", async () => {
    await onNode("ready", "echo hi >/usr/local/a && mkdir /opt/real && ln /usr/local/a /opt/real/b");
    await onNode("ready", "ln -s /opt/real /opt/link");
    expect(fs.statSync(lab.node("ready").path("/opt/link/b")).nlink).toBe(2);
    await lab.node("ready").mountTmpfs("/opt/small", "size=4k");
    expect((await lab.node("ready").root("cp /bin/bash /opt/small")).stderr).toContain("No space left");
  });

  test("serves files, the repository and Debian's signed index", async () => {
    fs.writeFileSync(path.join(lab.filesDir, "a b"), "text");
    const get = (name: string) => fetch(`${lab.url}${name}`);
    expect(await (await get("/files/a%20b")).text()).toBe("text");
    for (const folder of ["/cuda/repos/ubuntu1404/x86_64", "/debian/dists/bookworm"]) {
      expect(await (await get(`${folder}/InRelease`)).text()).toContain("BEGIN PGP SIGNATURE");
    }
    expect((await get("/files/..%2f..%2ffleet/key")).status).toBe(404);
  });
});

describeLab("npm run lab", () => {
  const leftOf = (dir: string, address: string) => {
    const processes = fs.readdirSync("/proc").filter((pid) => {
      try {
        return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(path.dirname(dir));
      } catch {
        return false;
      }
    });
    const link = `/sys/class/net/gpulab${address.split(".")[2]}`;
    return [...[dir, link].filter((it) => fs.existsSync(it)), ...processes];
  };

  test("runs the command beside the fleet file, exits as it did, and leaves no file", () => {
    const script = "pwd; ssh -F ssh_config node2 nvidia-smi -L; exit 7";
    const args = [...command, "--nodes", "2", "--gpu", "7.5", "--exec", script];
    const { status, stdout } = spawnSync(process.execPath, args, { encoding: "utf8" });
    const [dir = "", card] = stdout.split("\n");
    expect(card).toMatch(/^GPU 0: Tesla T4 \(UUID/);
    expect(status).toBe(7);
    expect(fs.existsSync(dir)).toBe(false);
  });

  test.each(["SIGINT", "SIGKILL"] as const)("leaves nothing after %s", async (signal) => {
    const script = "echo $PWD $(awk '/HostName/ { print $2 }' ssh_config); exec sleep 600";
    const owner = spawn(process.execPath, [...command, "--exec", script], { detached: true });
    const [dir = "", address = ""] = String(await once(owner.stdout, "data"))
      .trim()
      .split(" ");
    expect(leftOf(dir, address).length).toBeGreaterThan(2);
    // Ctrl-C goes to the whole process group.
    process.kill(signal === "SIGINT" ? -Number(owner.pid) : Number(owner.pid), signal);
    for (let tries = 0; tries < 600 && leftOf(dir, address).length > 0; tries++) await sleep(100);
    expect(leftOf(dir, address)).toEqual([]);
  });

  test.each([
    [["--nodes", "0"], "from 1 to 253"],
    [["--gpu", "Voodoo"], 'no card "Voodoo"'],
  ])("refuses %j", (args, message) => {
    const { status, stderr } = spawnSync(process.execPath, [...command, ...args], { encoding: "utf8" });
    expect(stderr).toContain(message);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(status).toBe(2);
  });
});
