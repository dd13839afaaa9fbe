import * as fs from "node:fs";
import * as path from "node:path";
import { type Lab, type NodeSpec, startLab } from "../lab";
import { describeLab } from "../lab/jest";

const bare = (name: string, rest?: Partial<NodeSpec>): NodeSpec => ({ name, driver: "none", ...rest });
const nodes: NodeSpec[] = [
  ...["toolkits", "cudnn", "dkms", "local", "runfile", "stranger", "patched"].map((it) => bare(it)),
  bare("jammy", { os: "ubuntu22.04" }),
  bare("trusty", { os: "ubuntu14.04" }),
  bare("grace", { machine: "aarch64" }),
  { name: "driven", driver: "550" },
];

// Debian's own index is large, and nothing here needs it.
const update =
  "rm -f /etc/apt/sources.list /etc/apt/sources.list.d/debian.*; apt-get update -o APT::Update::Error-Mode=any";
const install = "apt-get install -y";
const nvidiaModule = (kernel: string) => `/lib/modules/6.1.0-${kernel}-amd64/updates/dkms/nvidia.ko`;

describeLab("the lab's repository", () => {
  let lab: Lab;
  beforeAll(async () => void (lab = await startLab({ nodes })));
  afterAll(() => lab?.stop());

  async function sh(node: string, script: string): Promise<string> {
    const { code, stdout, stderr } = await lab.node(node).root(`set -e; ${script}`);
    if (code !== 0) throw new Error(`${script}\n${stdout.slice(-1500)}\n${stderr}`);
    return stdout.trim();
  }

  function upload(node: string, file: string): string {
    const onNode = `/root/${path.basename(file)}`;
    fs.copyFileSync(file, lab.node(node).path(onNode));
    return onNode;
  }

  async function enrol(node: string, distro = "debian12"): Promise<void> {
    await sh(node, `dpkg -i ${upload(node, await lab.repository.keyringDeb(distro))}; ${update}`);
  }

  const versionOf = (node: string, name: string) => sh(node, `dpkg-query -Wf '\${Version}' ${name}`);

  test("pinning the meta-package brings newer components, and a newer toolkit takes /usr/local/cuda", async () => {
    await enrol("toolkits");
    await sh("toolkits", `${install} cuda-toolkit-12-4=12.4.0-1`);
    expect(await versionOf("toolkits", "cuda-toolkit-12-4")).toBe("12.4.0-1");
    expect(await sh("toolkits", "/usr/local/cuda/bin/nvcc -V")).toContain("V12.4.131");
    expect(await sh("toolkits", "dpkg -l")).not.toContain("nvidia");
    expect(await sh("toolkits", "ldconfig -p")).toContain(
      "/usr/local/cuda/targets/x86_64-linux/lib/libcublas",
    );
    expect(await sh("toolkits", "readlink /usr/local/cuda/lib64/libcublas.so")).toMatch(
      /^\/usr\/local\/cuda-12.4/,
    );

    await sh(
      "toolkits",
      `${install} --allow-downgrades cuda-nvcc-12-4=12.4.99-1 cuda-compiler-12-4=12.4.0-1`,
    );
    expect(await sh("toolkits", "/usr/local/cuda-12.4/bin/nvcc -V")).toContain("V12.4.99");

    await sh("toolkits", `${install} cuda-cudart-12-8`);
    expect(await sh("toolkits", "readlink -f /usr/local/cuda")).toBe("/usr/local/cuda-12.8");
    expect(await sh("toolkits", "ls /usr/local/cuda/")).not.toContain("bin");
  });

  test("cuda-X-Y replaces a driver that would have served with the newest branch", async () => {
    await enrol("driven");
    expect(await versionOf("driven", "libcuda1")).toBe("550.54.15-1");
    await sh("driven", `${install} cuda-12-4`);
    expect(await versionOf("driven", "libcuda1")).toBe("590.44.01-1");
    expect(await sh("driven", `cat ${nvidiaModule("lab1")}`)).toContain("version=590.44.01");
  });

  test("an older driver installs only when all its packages are named", async () => {
    await enrol("jammy", "ubuntu2204");
    const older = await lab.node("jammy").root(`${install} nvidia-driver-570=570.86.10-0ubuntu1`);
    expect(older.stderr).toContain("held broken packages");

    await sh("jammy", `${install} linux-headers-6.1.0-lab1-amd64`);
    for (const [name, license] of [
      ["cuda-drivers-535", "535.216.03\nlicense=NVIDIA"],
      ["nvidia-open-570 nvidia-persistenced=570.124.06-0ubuntu1", "570.124.06\nlicense=Dual MIT/GPL"],
      ["nvidia-open", "590.44.01\nlicense=Dual MIT/GPL"],
    ]) {
      await sh("jammy", `${install} ${name}`);
      expect(await sh("jammy", `cat ${nvidiaModule("lab1")}`)).toBe(`version=${license}`);
    }
  });

  test("DKMS skips a kernel with no headers, and leaves a log when it fails", async () => {
    await enrol("dkms");
    await sh("dkms", `${install} nvidia-kernel-open-dkms linux-image-6.1.0-lab2-amd64`);
    expect(await sh("dkms", "dkms status")).toBe("nvidia/590.44.01: added");

    await sh("dkms", `${install} linux-headers-6.1.0-lab2-amd64`);
    expect(await sh("dkms", "dkms status")).toBe("nvidia/590.44.01, 6.1.0-lab2-amd64, x86_64: installed");

    await sh("dkms", `${install} linux-headers-6.1.0-lab1-amd64; touch /etc/gpunode-lab/dkms-fails`);
    const failed = await lab.node("dkms").root(`${install} nvidia-kernel-dkms`);
    expect(failed.code).toBe(100);
    expect(await sh("dkms", "cat /var/lib/dkms/nvidia/590.44.01/build/make.log")).toContain("error:");
    expect(fs.existsSync(lab.node("dkms").path(nvidiaModule("lab1")))).toBe(false);
  });

  test("cuDNN 9.14 packs its plain names, 9.8 makes them when it is installed, and each serves one CUDA major at a time", async () => {
    await enrol("cudnn");
    const names = await sh(
      "cudnn",
      "cd /tmp; apt-get download libcudnn9-headers-cuda-12; dpkg -c libcudnn9*",
    );
    expect(names).toContain("/usr/include/x86_64-linux-gnu/cudnn_version_v9.h");
    expect(names).toContain("/cudnn.h -> cudnn_v9.h");
    const older = await sh(
      "cudnn",
      "cd /tmp; apt-get download libcudnn9-dev-cuda-12=9.8.0.87-1; dpkg -c libcudnn9-dev*",
    );
    expect(older).toContain("/cudnn_v9.h");
    expect(older).not.toContain("cudnn.h");

    const main = '#include <cudnn.h>\n#include <stdio.h>\nint main() { printf("%zu", cudnnGetVersion()); }\n';
    fs.writeFileSync(lab.node("cudnn").path("/root/main.c"), main);
    const reported = "cd /root; gcc -I/usr/local/cuda/include main.c -lcudnn; ./a.out";
    await sh("cudnn", `${install} cuda-cudart-dev-12-4`);
    for (const [packages, version] of [
      ["libcudnn8-dev", "8907"],
      ["libcudnn8-dev- libcudnn9-cuda-12=9.8.0.87-1 libcudnn9-dev-cuda-12=9.8.0.87-1", "90800"],
      ["libcudnn9-dev-cuda-12- libcudnn9-cuda-12- libcudnn9-dev-cuda-13", "91400"],
    ]) {
      await sh("cudnn", `${install} ${packages}`);
      expect(await sh("cudnn", reported)).toBe(version);
    }
    await expect(sh("cudnn", `${install} libcudnn9-cuda-12 libcudnn9-cuda-13`)).rejects.toThrow("Conflicts");
  });

  test.each([
    ["9.8.0.87", "cudnn-linux-x86_64-9.8.0.87_cuda12-archive/lib/libcudnn.so"],
    ["4.0.7", "cuda/lib64/libcudnn.so"],
  ])("the archive of cuDNN %s has %s", async (version, file) => {
    const archive = upload("cudnn", await lab.repository.cudnnArchive(version));
    expect((await sh("cudnn", `tar -tf ${archive}`)).split("\n")).toContain(file);
  });

  test("apt refuses the index under any other key", async () => {
    const list = `deb [signed-by=/etc/apt/key.asc] ${lab.repository.url}/debian12/x86_64 /`;
    await sh("stranger", `echo '${list}' >/etc/apt/sources.list.d/cuda.list`);
    fs.copyFileSync(lab.repository.otherKeyFile, lab.node("stranger").path("/etc/apt/key.asc"));
    await expect(sh("stranger", update)).rejects.toThrow("NO_PUBKEY");
    fs.copyFileSync(lab.repository.keyFile, lab.node("stranger").path("/etc/apt/key.asc"));
    expect(await sh("stranger", `${update}; apt-cache policy`)).toContain("o=NVIDIA,l=NVIDIA CUDA");
  });

  test("the legacy package leads to CUDA 7.5 in the layout of its time", async () => {
    const deb = upload("trusty", await lab.repository.legacyDeb("ubuntu1404"));
    await sh("trusty", `dpkg -i ${deb}; ${update}; ${install} cuda`);
    expect(await versionOf("trusty", "cuda-toolkit-7-5")).toBe("7.5-18");
    expect(await versionOf("trusty", "nvidia-352")).toBe("352.39-0ubuntu1");
    expect(await sh("trusty", "readlink /usr/local/cuda")).toBe("cuda-7.5");
    expect(await sh("trusty", "ldconfig -p")).toContain(
      "/usr/local/cuda-7.5/targets/x86_64-linux/lib/libcudart.so.7.5",
    );
  });

  test("the local installer works once its key is copied", async () => {
    await sh("local", `dpkg -i ${upload("local", await lab.repository.localInstallerDeb("debian12"))}`);
    await expect(sh("local", update)).rejects.toThrow("NO_PUBKEY");
    await sh("local", "cp /var/cuda-repo-debian12-12-4-local/cuda-*-keyring.gpg /usr/share/keyrings/");
    await sh("local", `${update}; ${install} cuda`);
    expect(await sh("local", "/usr/local/cuda/bin/nvcc -V")).toContain("V12.4.131");
    expect(await versionOf("local", "libcuda1")).toBe("550.54.15-1");
  });

  test("the runfile installs a driver unless it is asked for the toolkit alone", async () => {
    const runfile = `sh ${upload("runfile", await lab.repository.runfile())} --silent`;
    const marker = lab.node("runfile").path("/etc/gpunode-lab/runfile-driver-installed");
    await expect(sh("runfile", `${runfile} --no-driver`)).rejects.toThrow("Unknown option: --no-driver");
    await expect(sh("runfile", `${runfile} --toolkit`)).rejects.toThrow("Failed to verify gcc version");

    await sh(
      "runfile",
      `${runfile} --toolkit --toolkitpath=/opt/old --override --no-man-page --tmpdir=/root`,
    );
    expect(await sh("runfile", "/usr/local/cuda/bin/nvcc -V")).toContain("V11.8.89");
    expect(await sh("runfile", "ldconfig -p")).toContain("/opt/old/");
    expect(fs.existsSync(marker)).toBe(false);
    await sh("runfile", `${runfile} --override`);
    expect(fs.existsSync(marker)).toBe(true);
  });

  test("sbsa has its own target folder and no demo suite", async () => {
    const key = upload("grace", lab.repository.keyFile);
    const list = `deb [signed-by=/etc/apt/key.asc] ${lab.repository.url}/debian12/sbsa /`;
    await sh("grace", `cp ${key} /etc/apt/key.asc; echo '${list}' >/etc/apt/sources.list.d/cuda.list`);
    await sh("grace", `${update}; ${install} cuda-toolkit-12-8`);
    expect(await sh("grace", "readlink /usr/local/cuda/lib64")).toBe("targets/sbsa-linux/lib");
    expect(await sh("grace", "apt-cache search demo-suite")).toBe("");
  });

  // Last, because it changes what every node sees.
  test("an upgrade takes the newer patches once they are published", async () => {
    await enrol("patched");
    await sh("patched", `${install} cuda-nvcc-12-4 cuda-nvcc-12-8 libcudnn9-cuda-12 libcuda1`);
    const versions = "dpkg-query -Wf '${Version} ' cuda-nvcc-12-4 cuda-nvcc-12-8 libcuda1 libcudnn9-cuda-12";
    expect(await sh("patched", versions)).toBe("12.4.131-1 12.8.61-1 590.44.01-1 9.14.0.64-1");
    await lab.repository.publishNewerPatches();
    await sh("patched", `${update}; apt-get dist-upgrade -y`);
    expect(await sh("patched", versions)).toBe("12.4.152-1 12.8.93-1 590.48.01-1 9.14.1.7-1");
  });
});
