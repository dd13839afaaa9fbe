import fs from "node:fs";
import path from "node:path";
import { Pool } from "../../ssh/pool";
import { type Lab, startLab } from "../lab";
import { describeLab } from "../lab/jest";
import { asRoot, labelsOf, troubleOn } from "../lab/trouble";

const card = "0000:3b:00.0";
const modules = "/lib/modules/6.1.0-lab1-amd64";
const nouveau = `${modules}/kernel/drivers/gpu/drm/nouveau`;
const nvidia = "developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64";
const sources = "/etc/apt/sources.list.d";
const someKey = "/usr/share/keyrings/debian-archive-keyring.gpg";
const fault = (word: string): string => `echo '${card} ${word}' >/etc/gpunode-lab/faults`;
const log = (...lines: string[]): string =>
  `printf '[ 91.5] NVRM: %s\\n' '${lines.join("' '")}' >>/run/gpunode-lab/kernel-log`;
const xid = (number: number): string =>
  log(`Xid (PCI:0000:3b:00): ${number}, pid=4242, name=python3, Ch 00000008`);

const tidy = `rm -rf /etc/gpunode-lab/faults /etc/gpunode-lab/dmesg-restrict ${sources}/* /etc/yum.repos.d /var/log/kern.log \\
  /boot/*lab2* ${modules}/kernel /etc/modprobe.d/by-hand.conf /etc/dnf \\
  /etc/systemd/system/timers.target.wants/dnf-*
  sed -i '/^Package: linux-image-amd64$/,/^$/d' /var/lib/dpkg/status
  sed -i 1!d /run/gpunode-lab/kernel-log
  printf '\\336\\020' >/sys/bus/pci/devices/${card}/config
  modprobe nvidia`;

const dnfTimer = `mkdir -p /etc/dnf /etc/systemd/system/timers.target.wants
  ln -s /lib/systemd/system/dnf-automatic.timer /etc/systemd/system/timers.target.wants/`;

/** What is done by hand, all that must be said of it, and a text that must be in that. */
const troubles: [string, string, string[], string][] = [
  ["an unloaded driver", "rmmod nvidia", ["error driver-not-loaded", "unknown ecc"], "modprobe"],
  [
    "a new kernel",
    "touch /boot/vmlinuz-6.1.0-lab2-amd64",
    ["error module-missing-next-kernel"],
    "install linux-headers-6.1.0-lab2-amd64",
  ],
  [
    "a kernel meta-package without its headers",
    "printf 'Package: linux-image-amd64\\nStatus: install ok installed\\nArchitecture: amd64\\nVersion: 6.1\\n\\n' >>/var/lib/dpkg/status",
    ["warning kernel-headers-missing"],
    "install linux-headers-amd64",
  ],
  [
    "nouveau free to load",
    `mkdir -p ${nouveau}; touch ${nouveau}/nouveau.ko.xz`,
    ["warning nouveau"],
    "nouveau.ko.xz",
  ],
  [
    "nouveau blacklisted",
    `mkdir -p ${nouveau}; touch ${nouveau}/nouveau.ko; echo blacklist nouveau >/etc/modprobe.d/by-hand.conf`,
    [],
    "",
  ],
  [
    "uncorrected errors, with their Xid",
    `${fault("ecc-uncorrected")}; ${xid(48)}`,
    ["error ecc-errors"],
    "2 uncorrected",
  ],
  ["corrected errors", fault("ecc-corrected"), ["info ecc-errors"], "12 corrected"],
  ["a failed row remapping", fault("remap-failed"), ["error ecc-errors"], "replaced"],
  [
    "a hardware Xid before a flood of a program's",
    `${xid(74)}; for i in $(seq 500); do ${xid(31)}; done`,
    ["error xid-event", "info xid-event"],
    "boot: 500",
  ],
  [
    "Xid 79",
    `${xid(79)}; ${log(`GPU ${card}: GPU has fallen off the bus.`)}; ${xid(45)}; ${fault("unlisted")}`,
    ["error gpu-off-bus"],
    "bus: 2, in nvidia-smi: 1",
  ],
  [
    "a GPU lost as the driver loads",
    log(
      "The NVIDIA GPU 0000:b3:00.0",
      "(PCI ID: 10de:26b5) installed in this system has",
      "fallen off the bus and is not responding to commands.",
    ),
    ["error gpu-off-bus"],
    '"subject":"0000:b3:00.0"',
  ],
  [
    "rev ff",
    `printf '\\377\\377' >/sys/bus/pci/devices/${card}/config`,
    ["error gpu-off-bus"],
    `"subject":"${card}"`,
  ],
  ["a GPU that the driver does not list", fault("unlisted"), ["error gpu-missing"], card],
  [
    "a closed kernel log",
    `${xid(74)}; touch /etc/gpunode-lab/dmesg-restrict`,
    ["unknown xid"],
    "dmesg_restrict",
  ],
  [
    "a closed dmesg, and a kern.log of two boots",
    `${xid(74)}; dmesg >/var/log/kern.log; sed -i 1!d /run/gpunode-lab/kernel-log; ${xid(13)}; dmesg >>/var/log/kern.log; touch /etc/gpunode-lab/dmesg-restrict`,
    ["info xid-event"],
    "Xid 13",
  ],
  [
    "a source without the current key",
    `echo 'deb [arch=amd64 signed-by=${someKey}] https://${nvidia}/ /' >${sources}/cuda.list`,
    ["warning repository-key-old"],
    "no key 3bf863cc",
  ],
  [
    "a source in both forms",
    `echo 'deb [signed-by=${someKey}] https://me:sec/r@et@${nvidia}/ /' >${sources}/cuda.list
    printf 'Types: deb\\nURIs: http://${nvidia}\\nSuites: /\\n\\nTypes: deb\\nEnabled: no\\nURIs: http://${nvidia}\\nSuites: /\\n' >${sources}/more.sources`,
    ["error repository-duplicate"],
    "2 entries whose Signed-By conflicts",
  ],
  [
    "an rpm source with the old key",
    `mkdir /etc/yum.repos.d; printf '[cuda]\\nbaseurl=https://${nvidia}\\ngpgkey=https://${nvidia}/7fa2af80.pub\\n' >/etc/yum.repos.d/cuda.repo`,
    ["warning repository-key-old"],
    "gpg-pubkey-7fa2af80",
  ],
  [
    "dnf-automatic",
    `${dnfTimer}; printf 'apply_updates = yes\\nexclude=nvidia*\\n' >/etc/dnf/automatic.conf`,
    ["warning unattended-upgrades"],
    "add libcuda1 libnvidia-ml1`",
  ],
];

describeLab("trouble ahead", () => {
  const pool = new Pool();
  let lab: Lab;
  beforeAll(async () => {
    lab = await startLab({
      nodes: [
        { name: "plain", gpus: ["H100", "3090"] },
        { name: "switched", gpus: ["H100"], nvswitch: true },
        { name: "kepler", gpus: ["K40c"] },
        { name: "nouveau", nouveau: true },
        { name: "secure", secureBoot: true },
        { name: "cardless", gpus: [], driver: "none" },
      ],
    });
  });
  afterAll(async () => {
    pool.close();
    await lab?.stop();
  });

  const labels = async (name: string, user?: string): Promise<string[]> =>
    labelsOf(await troubleOn(pool, lab.node(name), user));

  test.each([
    ["plain", "admin", []],
    ["plain", "alice", []],
    ["kepler", "alice", []],
    ["cardless", "alice", []],
    ["nouveau", "alice", ["error nouveau", "unknown ecc"]],
    ["secure", "alice", ["error secure-boot-key", "unknown ecc"]],
    ["switched", "alice", ["error fabric-manager-missing"]],
  ])("%s, as %s, has %j", async (name, user, expected) => {
    expect(await labels(name, user)).toEqual(expected);
  });

  test.each(troubles)("%s", async (_, script, expected, text) => {
    await asRoot(lab.node("plain"), `${tidy}\n${script}`);
    const results = await troubleOn(pool, lab.node("plain"));
    expect(labelsOf(results)).toEqual(expected);
    expect(JSON.stringify(results)).toContain(text);
    expect(JSON.stringify(results)).not.toMatch(/sec\/|r@et/);
  });

  test("a driver upgraded under the loaded module names apt's entry, and no password", async () => {
    const node = lab.node("plain");
    const debs = lab.repository.driverDebs("570.211.01", "debian12");
    for (const deb of debs) fs.copyFileSync(deb, node.path(`/tmp/${path.basename(deb)}`));
    await asRoot(node, `${tidy}\ndpkg -i /tmp/libcuda1_*.deb`);
    expect(await labels("plain")).toEqual(["error driver-library-mismatch"]);

    await asRoot(node, "apt-get install -yf -o Acquire::ftp::Proxy=ftp://me:hunter2@proxy /tmp/*.deb");
    const results = await troubleOn(pool, node);
    expect(labelsOf(results)).toEqual(["error driver-reboot-pending", "unknown ecc"]);
    expect(JSON.stringify(results)).toMatch(
      /Start-Date.*Commandline: apt-get install.*570\.124\.06-1, 570\.211\.01-1/,
    );
    expect(JSON.stringify(results)).not.toContain("hunter2");
  });
});
