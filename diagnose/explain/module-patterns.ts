// Why the kernel module does not build or load, as DKMS, modprobe, the kernel and the runfile installer say it.
import type { Log } from "./log";
import type { LogPattern, Reading } from "./pattern";

/** DKMS and modprobe print the same message for every module, so another module's failure must be ignored. */
function isOtherModule(log: Log, at: number): boolean {
  const near = log.words.slice(Math.max(0, at - 300), at + 400);
  if (/nvidia/i.test(near)) return false;
  return /\/var\/lib\/dkms\/\w|dkms (?:build|install) \S|loading new \S{1,60} DKMS/i.test(near);
}

export function missingHeaders(kernel = "$(uname -r)", detail?: string): Reading {
  const which = kernel.startsWith("$") ? "the running kernel" : `kernel ${kernel}`;
  // The version goes into a command that people copy.
  const version = /^[\w.+~-]+$/.test(kernel) ? kernel : "$(uname -r)";
  return {
    severity: "error",
    detail,
    cause: `The headers of ${which} are not installed, so the driver's module cannot be built for it. Asking for them with no version gets the newest kernel's.`,
    fix: `Install exactly linux-headers-${version} or kernel-devel-${version}, and the headers meta-package for kernels to come. Then run \`sudo dkms autoinstall\`, and check that \`nvidia-smi\` answers.`,
  };
}

export const modulePatterns: LogPattern[] = [
  {
    code: "secure-boot-key",
    regexes: [
      /(?:insert|inserting)(?: module)? '?\S*nvidia\S*(?: \S+)? (?:-1 )?(?:key was rejected by service|required key not available)/,
      /kernel module load error: (?:key was rejected by service|required key not available)/,
      /lockdown: \S+ (?:unsigned module loading|loading of unsigned modules?) is restricted/,
      /loading of (?:unsigned module|module with unavailable key) is rejected/,
      /kernel module failed to load(?:,| because) .*?(?:not signed|signed by a key that is trusted|does not trust)/,
    ],
    read: (_, log) =>
      log.first(/nvidia|kernel module load error/) && {
        severity: "error",
        cause:
          "The kernel does not trust the key that signed the NVIDIA module, or it is unsigned. Secure Boot enforces that.",
        fix: "Check `mokutil --sb-state` and `modinfo -F signer nvidia`. Enrol the signing key with `sudo mokutil --import` and confirm it at the console on the next boot, or use the distribution's signed modules. Reinstalling the driver does not help.",
      },
  },
  {
    code: "nouveau",
    regexes: [
      /nouveau kernel driver is currently in use/,
      /some of the sanity checks which detect potential installation problems while nouveau is loaded/,
      /the free nouveau kernel module is currently loaded/,
      /conflicting nouveau kernel module loaded/,
      /kernel driver in use: nouveau/,
      /is already bound to nouveau/,
    ],
    read: {
      severity: "error",
      cause:
        "The nouveau driver holds the GPU, so NVIDIA's cannot. A blacklist has no effect until the initramfs is rebuilt.",
      fix: "Put `blacklist nouveau` and `options nouveau modeset=0` in a file under /etc/modprobe.d, run `sudo update-initramfs -u` (or `dracut --force`), and reboot. Then check that `lsmod | grep nouveau` prints nothing.",
    },
  },
  {
    code: "kernel-headers-missing",
    regexes: [
      /your kernel headers for kernel (?<kernel>\S+) cannot be found/,
      /module build for (?:kernel (?<kernel>\S+)|the currently running kernel) was skipped since the kernel (?:headers|source)/,
      /autoinstall for kernel (?<kernel>\S+) was skipped since the kernel headers/,
      /missing (?<kernel>\S+) kernel headers for module nvidia/,
      /unable to find the kernel source tree for the currently running kernel/,
      /the kernel (?:header file|source path) '\S+ does not exist/,
      /could not resolve linux kernel version/,
      /\*\*\* \/lib\/modules\/(?<kernel>[^ /]+)\/build\/?: no such file or directory/,
    ],
    read: ({ kernel }, log, at) => (isOtherModule(log, at) ? undefined : missingHeaders(kernel)),
  },
  {
    code: "module-compiler-mismatch",
    regexes: [
      /(?:the CC|compiler) version check failed/,
      /cc(?:-\d+)?: error: unrecognized command.line option '-(?:ftrivial-auto-var-init|fmin-function-alignment|mharden-sls)/,
    ],
    read: (_, log) => log.first(/nvidia|version check failed/) && {},
  },
  {
    code: "module-build-failed",
    regexes: [
      /bad return status for module build on kernel:? (?<kernel>\S+)/,
      /an error occurred while performing the step: 'building kernel modules?/,
      /(?:unable to build the nvidia\S* kernel module|the nvidia\S* kernel module was not created)/,
      /GPL-incompatible module nvidia\S* uses GPL-only symbol/,
      /DKMS make\.log for nvidia(?=.{0,1000}? error:? )/,
      /failed to run '\S*dkms build -m nvidia/,
    ],
    read: ({ kernel }, log, at) =>
      isOtherModule(log, at) ? undefined : { detail: kernel && `The build for kernel ${kernel} failed.` },
    symptomOf: ["kernel-headers-missing", "module-compiler-mismatch", "disk-full"],
  },
  {
    code: "module-kernel-mismatch",
    regexes: [
      /module nvidia\S* not found(?: in directory \/(?:usr\/)?lib\/modules\/(?<kernel>[\w.+-]+))?/,
      /insert(?: module)? '?\S*nvidia\S* (?:exec format error|invalid module format)/,
      /nvidia\w*: (?:disagrees about version of symbol|version magic ')/,
    ],
    read: ({ kernel }) => ({ detail: kernel && `The kernel is ${kernel}.` }),
    symptomOf: ["kernel-headers-missing", "module-build-failed", "module-compiler-mismatch"],
  },
];
