// What the driver, its installer, nvidia-smi and the Fabric Manager say.
import { compareVersions } from "../../catalog/version";
import type { Log } from "./log";
import { driverCauses, type LogPattern, type Reading } from "./pattern";

function versionsApart(library: string | undefined, loaded: string | undefined, log: Log): Reading {
  const detail =
    library && `The library is ${library}${loaded ? ` and the loaded module is ${loaded}` : ""}.`;
  if (library && loaded && compareVersions(library, loaded) < 0)
    return { code: "driver-library-mismatch", severity: "error", detail };
  const by = log.first(/commandline: \S*unattended-upgrade/);
  return {
    severity: "error",
    detail,
    also: by && [by],
    cause: `The driver's libraries on disk and the loaded kernel module are of different versions. ${
      by ? "unattended-upgrades" : "Mostly an upgrade, often by unattended-upgrades,"
    } replaced the packages while the old module stayed loaded.`,
    fix: "Drain the node and reboot it; running jobs go on until then. /proc/driver/nvidia/version names the loaded module, and /var/log/apt/history.log the upgrade. Hold every driver package, libnvidia-* too, and keep unattended-upgrades off them. If a reboot does not help, two drivers are installed: `gpunode audit` names them.",
  };
}

export const driverPatterns: LogPattern[] = [
  {
    code: "driver-mixed",
    regexes: [
      /existing package manager installation of the driver found/,
      /NVIDIA driver appears to have been installed previously using a different installer/,
      /canceled due to the (?:availability or )?presence of an alternate driver installation/,
      /please uninstall the debian packages instead of running nvidia-uninstall/,
      /the '?nvidia-(?:un)?install(?:er)?'? (?:program|command) was found on this system/,
      /existing runfile installation (?:already )?found/,
    ],
    read: mixedDrivers(),
  },
  {
    code: "driver-reboot-pending",
    regexes: [
      /API mismatch: the client (?:'[^']+' \(pid \d+\) )?has the version (?<library>[\d.]*\d), but this kernel module has the version (?<loaded>[\d.]*\d)/,
      /kernel version (?<loaded>[\d.]+) does not match DSO version (?<library>[\d.]*\d)/,
      /API mismatch: the NVIDIA kernel module has version (?<loaded>[\d.]*\d), but this NVIDIA driver component has version (?<library>[\d.]*\d)/,
    ],
    read: ({ library, loaded }, log) => versionsApart(library, loaded, log),
  },
  {
    code: "driver-reboot-pending",
    regexes: [
      /driver ?\/ ?library version mismatch/,
      /NVML_?ERROR_LIB_?RM_?VERSION_?MISMATCH|RM has detected an NVML\/RM version mismatch/,
      /API mismatch: the client has the version/,
    ],
    read: (_, log) =>
      versionsApart(
        log.value(/NVML library version: ([\d.]*\d)/),
        // nvidia-smi cuts the library's version to two parts.
        log.value(/NVRM version: NVIDIA UNIX .*? (\d{3}\.\d+)/),
        log,
      ),
    symptomOf: ["driver-library-mismatch", "driver-mixed"],
  },
  {
    code: "driver-library-mismatch",
    regexes: [
      /system has unsupported display driver ?\/ ?cuda driver combination/,
      /(?:cuda_?error_?)system_?driver_?mismatch/,
      /forward compatibility was attempted on non.supported HW/,
      /cuda_?error_?compat_?not_?supported_?on_?device/,
    ],
    read: {
      severity: "error",
      cause:
        "The libcuda that was loaded is not of the kernel module's version (CUDA error 803 or 804). Either the driver was upgraded with no reboot, or a cuda-compat library, common in containers, is loaded where it does not fit.",
      fix: "Run `nvidia-smi` on the host. If it reports a version mismatch, drain and reboot. If it works, take /usr/local/cuda/compat off the loader's path or remove cuda-compat, and use a CUDA that the driver supports.",
    },
    symptomOf: ["driver-reboot-pending"],
  },
  {
    code: "fabric-manager-mismatch",
    regexes: [
      /driver interface version (?<manager>[\d.]+) (?:don't|doesn't|does not|do not) match with (?:the )?driver version (?<driver>[\d.]*\d)/,
      /fabric ?manager.*?please update with matching NVIDIA driver package/,
    ],
    read: ({ manager, driver }) => ({
      severity: "error",
      cause: `${manager ? `The Fabric Manager is ${manager} and the driver is ${driver}. ` : ""}The Fabric Manager must have exactly the driver's full version: the same branch is not enough.`,
      fix: `Install ${parseInt(driver ?? "") >= 620 ? "libnvidia-fmdrv1" : "nvidia-fabricmanager"} at ${driver ?? "the driver's version"}, or move both to a version that has both. Hold the two together, restart the service, and check that it runs.`,
    }),
  },
  {
    code: "fabric-manager-stopped",
    regexes: [
      /(?:error 802|cuda\w*(?: error| failure)?|returned 802|802)\W{1,6}system not yet initiali[sz]ed/,
      /cuda_?error_?system_?not_?ready/,
      /failed to start (?:nvidia-fabricmanager|NVIDIA fabric manager)/,
    ],
    read: (_, log) =>
      // Without NVSwitches the service has nothing to do, and its failure harms nothing.
      log.first(/NV_WARN_NOTHING_TO_DO/)
        ? undefined
        : {
            severity: "error",
            cause:
              "On a machine with NVSwitches, CUDA does not start (error 802) until the Fabric Manager runs. It is not installed, is stopped, or is not of the driver's exact version.",
            fix: "Read `systemctl status nvidia-fabricmanager`. Install it at the driver's full version, then enable and start it.",
          },
    symptomOf: ["fabric-manager-mismatch", "driver-reboot-pending"],
  },
  {
    code: "driver-wrong-for-gpu",
    regexes: [
      /supported through the NVIDIA (?<branch>\d+)(?:\.\w+)+ legacy/,
      /installed in this system is not supported by (?:the NVIDIA|open nvidia\.ko)/,
      /requires use of the NVIDIA (?<open>open) kernel modules/,
      /you do not appear to have an NVIDIA GPU supported by the/,
    ],
    read: ({ branch, open }) => ({
      detail: branch ? `The GPU needs branch ${branch}.` : open && "The GPU needs the open kernel modules.",
    }),
  },
  {
    code: "driver-in-use",
    regexes: [
      /an NVIDIA kernel module '\S+' appears to (?:already be|be already) loaded/,
      /module nvidia\w* is in use/,
      /you appear to be running an X server/,
    ],
    symptomOf: ["driver-reboot-pending"],
  },
  {
    code: "gpu-init-failed",
    regexes: [
      /RmInitAdapter failed/,
      /failed to allocate NvKmsKapiDevice/,
      /this PCI I\/O region assigned to your NVIDIA device is invalid/,
      /the NVIDIA probe routine (?:failed|was not called) for \d+ device/,
    ],
    symptomOf: ["gpu-off-bus", "nouveau", "driver-wrong-for-gpu"],
  },
  {
    code: "gpu-access-denied",
    regexes: [
      /failed to initiali[sz]e NVML: (?:insufficient permissions|GPU access blocked)/,
      /could not open the device file \/dev\/nvidia\w* \(permission denied/,
      /nvml error: insufficient permissions/,
      /nvidia-container-cli: mount error: .*?devices\.allow: operation not permitted/,
    ],
    symptomOf: driverCauses,
  },
  {
    code: "driver-failing",
    regexes: [/failed to initiali[sz]e NVML: unknown error/],
    read: {
      cause:
        "NVML gives no reason. In a container that worked before, a reload of systemd has mostly taken its devices away. On a host, a GPU or the driver has failed.",
      fix: "Run `nvidia-smi` on the host. If it works, restart the container, and give it its devices with CDI or `--device`. If not, give the output of `dmesg` to `gpunode explain`.",
    },
    symptomOf: driverCauses,
  },
  {
    code: "driver-not-loaded",
    regexes: [
      /NVIDIA-SMI has failed because it could(?:n'?t| not) communicate with (?:the )?NVIDIA driver/,
      /(?:nvml(?: error)?|nvml\.init\S*|nvmlerror\w*): driver (?:is )?not loaded|NVML_ERROR_DRIVER_NOT_LOADED/,
      /(?:could not insert '?|error inserting )nvidia\w*(?:'| \(\S+\))?: (?:no such device|operation not permitted|unknown symbol)/,
      /nvidia-container-cli: initialization error: driver (?:rpc )?error/,
      /unable to load the (?:kernel module 'nvidia\.ko|'nvidia(?:-drm)?' kernel module)/,
      /kernel driver does not appear to be running on this host/,
      /failed to (?:load|initialize) the NVIDIA kernel module/,
    ],
    read: {
      severity: "error",
      cause:
        "The NVIDIA kernel module is not loaded, and this message does not say why. Most often a kernel update came without its headers, so DKMS built no module for it. Or Secure Boot refuses the module, nouveau holds the GPU, or no driver or GPU is there.",
      fix: "Run `sudo modprobe nvidia`, and give its message and the output of `dmesg` to `gpunode explain`. If `dkms status` lacks the kernel of `uname -r`, install its headers and the headers meta-package, then run `sudo dkms autoinstall`. `mokutil --sb-state` and `lspci -k` show the other causes; `gpunode audit` checks them all.",
    },
    symptomOf: driverCauses,
  },
  {
    code: "driver-missing",
    regexes: [
      /nvidia-smi'?:? (?:command )?not found/,
      /command not found: nvidia-smi/,
      /'nvidia-smi': executable file not found/,
    ],
    read: {
      cause:
        "nvidia-smi comes with the driver. Either the driver or its utilities are not installed, or this is a container started without GPUs.",
      fix: "On a host, install the driver, as `gpunode up` does. Start a container with `--gpus all`.",
    },
  },
];

export function mixedDrivers(): Reading {
  return {
    severity: "error",
    cause:
      "This machine has both a runfile driver and driver packages. The package manager knows nothing of the runfile's files, so an upgrade moves one part and not the other.",
    fix: "Keep one. To keep the packages, drain the node, run `sudo nvidia-uninstall` if it is there, and reinstall them; give a CUDA runfile `--toolkit` only. To keep the runfile, purge the driver packages, and hold any part that must match it, such as the Fabric Manager.",
  };
}
