// Both guards are POSIX patterns, so the shell and grep read them here as apt and the shell do on a node.
import { spawnSync } from "node:child_process";
import { driverGuard } from "../../../platform/apt/driver-guard";
import { readAsset } from "../../../system/script";

const words = (text: string) => text.trim().split(/\s+/);
const caught = (patterns: string[], names: string[]) =>
  spawnSync("grep", ["-E", ...patterns.flatMap((it) => ["-e", it])], {
    input: names.join("\n"),
    encoding: "utf8",
  })
    .stdout.split("\n")
    .filter(Boolean);

/** Any driver has one of these. */
const core =
  words(`cuda-drivers cuda-drivers-550 nvidia-driver nvidia-driver-550 nvidia-driver-570-open nvidia-open
  nvidia-open-570 nvidia-dkms-550 nvidia-dkms-open nvidia-kernel-dkms nvidia-kernel-open-dkms nvidia-open-kernel-dkms
  nvidia-tesla-470-driver nvidia-headless-535-server nvidia-utils-550 nvidia-smi nvidia-384 libcuda1 libcuda1-384
  libnvidia-compute-550 libnvidia-compute libnvidia-ml1 libnvidia-gl-550`);
const companions =
  words(`dkms nvidia-persistenced nvidia-compute-utils-550 nvidia-fabricmanager-550 nvidia-modprobe
  nvidia-settings nvidia-cuda-mps firmware-nvidia-gsp libnvidia-cfg1 libnvidia-common-550 libnvidia-decode-550
  libnvcuvid1 libxnvctrl0 libglx-nvidia0 xserver-xorg-video-nvidia-550 nvidia-opencl-icd`);
const others = words(`nvidia-container-toolkit nvidia-container-toolkit-base libnvidia-container1
  libnvidia-container-tools nvidia-docker2 cuda-toolkit-12-4 cuda-driver-dev-12-4 cuda-nvml-dev-12-4 cuda-compat-12-4
  cuda-keyring libcublas-12-4 libcudnn9-cuda-12 libnccl2 libnvjitlink-12-4 datacenter-gpu-manager`);
const distributionToolkit = words(`nvidia-cuda-toolkit nvidia-cuda-dev nvidia-cuda-gdb nvidia-profiler
  nvidia-visual-profiler nvidia-opencl-dev nvidia-openjdk-8-jre libnvidia-ml-dev libcudart11.0 libnvvm4`);

describe("the apt preference", () => {
  const globs = words(/^Package: (.*)/m.exec(driverGuard)[1]).join("|");
  const covered = (names: string[]) => {
    const script = `for name; do case $name in ${globs}) echo "$name" ;; esac; done`;
    return spawnSync("sh", ["-c", script, "sh", ...names], { encoding: "utf8" }).stdout.match(/\S+/g) ?? [];
  };

  test("covers the driver", () => {
    expect(covered([...core, ...companions])).toEqual([...core, ...companions]);
  });

  test("leaves the rest of NVIDIA's repository", () => {
    expect(covered(others)).toEqual([]);
  });

  test("demotes NVIDIA's repository alone, so not the distribution's toolkit", () => {
    const pins = [...driverGuard.matchAll(/^Pin: (.*)\nPin-Priority: (\d+)/gm)];
    const demoted = pins.filter(([, , priority]) => Number(priority) < 500);
    expect(demoted.map(([, pin]) => pin)).toEqual(["release l=NVIDIA CUDA"]);
  });
});

describe("the check of a transaction", () => {
  const patterns = [/^DRIVER_PACKAGES='(.*)'/m.exec(readAsset("platform/apt/install/guard.sh"))[1]];

  test("stops a driver", () => {
    expect(caught(patterns, core)).toEqual(core);
  });

  test("lets toolkits and container tools through", () => {
    expect(caught(patterns, [...others, ...distributionToolkit])).toEqual([]);
  });
});
