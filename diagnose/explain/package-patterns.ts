// What apt, dpkg, dnf, yum, zypper and Ansible say.
import type { Log } from "./log";
import type { LogPattern, Reading } from "./pattern";

const NVIDIA_KEY = /(?:3BF863CC|7FA2AF80|D42D0685|8793F200|F796ECB0)$/i;
const NVIDIA_ADDRESS = /nvidia|cuda|\/[a-z-]+\d+\/(?:x86_64|sbsa)\b/i;

/** Whether the address nearest before a message is NVIDIA's or a mirror's. */
function followsNvidia(log: Log, at: number): boolean {
  const before = log.words.slice(Math.max(0, at - 300), at);
  const start = before.lastIndexOf("://");
  return start >= 0 && NVIDIA_ADDRESS.test(before.slice(start).split(" ", 1)[0] ?? "");
}

const ofNvidia =
  (reading: Reading): LogPattern["read"] =>
  ({ address = "" }) =>
    NVIDIA_ADDRESS.test(address) ? reading : undefined;

function missingKey(key = ""): Reading {
  const id = key.slice(-8).toUpperCase();
  const never = "Never turn signature checks off.";
  if (id === "7FA2AF80")
    return {
      cause:
        "The repository is signed with NVIDIA's old key 7FA2AF80, which this machine does not trust. The retired machine-learning repository and old local installers still use it.",
      fix: `Remove the machine-learning repository from /etc/apt/sources.list.d, as the CUDA repository has its packages; or add the 7fa2af80.pub that came with a local installer. ${never}`,
    };
  if (id === "F796ECB0")
    return {
      cause: "The machine lacks a current copy of key F796ECB0, which signs NVIDIA's container repository.",
      fix: `Fetch nvidia.github.io/libnvidia-container/gpgkey again, into the keyring that the source names. ${never}`,
    };
  return {
    cause: `The machine does not trust the key that signs the CUDA repository${id && `, ${id}`}.${
      ["", "3BF863CC", "D42D0685"].includes(id)
        ? " NVIDIA rotated the signing key in April 2022, from 7FA2AF80 to 3BF863CC (D42D0685 for rpm)."
        : ""
    }`,
    fix: `Install the repository's \`cuda-keyring\` package with \`dpkg -i\` before \`apt-get update\`, and remove entries added by hand, the old machine-learning repository's too. With dnf, fetch the .repo file again. For a local installer, copy its keyring to /usr/share/keyrings. ${never}`,
  };
}

export const packagePatterns: LogPattern[] = [
  {
    code: "repository-key-sha1",
    regexes: [
      /signing key on (?<key>[\da-f.]+) is not bound.{0,300}?SHA-?1 is not considered secure/,
      /SHA-?1 is not considered secure/,
      /signing key on (?<key>[\da-f]+) is not bound.*?policy rejected non-revocation signature/,
      /policy will reject signature (?<soon>within a year)/,
    ],
    read: ({ key, soon }, log, at) =>
      NVIDIA_KEY.test(key ?? "") || followsNvidia(log, at)
        ? {
            severity: soon ? "warning" : "error",
            cause:
              "apt's verifier, sqv, rejects the SHA-1 binding signature of NVIDIA's key 3BF863CC from 1 February 2026. That key signs the repositories of older distributions.",
            fix: "Use the repository made for this distribution and architecture, not another's: Debian 13's has the newer key 8793F200. Importing the old key again does not help. Never turn signature checks off.",
          }
        : undefined,
  },
  {
    code: "repository-key-old",
    regexes: [/(?:NO_PUBKEY|EXPKEYSIG|missing key) (?<key>[\da-f]{8,40})\b/],
    read: ({ key = "" }, log, at) =>
      NVIDIA_KEY.test(key) || followsNvidia(log, at) ? { severity: "error", ...missingKey(key) } : undefined,
  },
  {
    code: "repository-key-old",
    regexes: [
      /public key for (?<address>\S+\.rpm) is not installed/,
      /GPG keys listed for the '(?<address>[^']+)' repository are already installed but they are not correct/,
      /the public (?<address>CUDA) GPG key does not appear to be installed/,
    ],
    read: ofNvidia({ severity: "error", ...missingKey() }),
  },
  {
    code: "repository-unsigned",
    regexes: [/the repository '?(?<address>\S+) [^']*?'? ?is (?:not|no longer) signed/],
    read: ofNvidia({}),
    symptomOf: [
      "repository-key-old",
      "repository-key-sha1",
      "download-corrupt",
      "repository-unreachable",
      "disk-full",
    ],
  },
  {
    code: "repository-duplicate",
    regexes: [/conflicting values set for option (?:Signed-By|Trusted) regarding source (?<address>\S+)/],
    read: ofNvidia({
      severity: "error",
      cause:
        "NVIDIA's repository is listed twice with different Signed-By keys, mostly once by hand and once by `cuda-keyring`. apt then reads no source at all.",
      fix: "Find the duplicate with `grep -r nvidia /etc/apt/sources.list /etc/apt/sources.list.d`, and keep exactly one entry: the one with signed-by.",
    }),
  },
  {
    code: "repository-duplicate",
    regexes: [
      /is configured multiple times in (?<address>\S+ and \S+)/,
      /repository (?<address>\S+) is listed more than once in the configuration/,
      /duplicate sources\.list entry (?<address>\S+)/,
    ],
    read: ofNvidia({ severity: "warning" }),
  },
  {
    code: "needs-root",
    regexes: [
      /could not open lock file \S+ - open \(13/,
      /(?:frontend lock|administration directory) \S+ are you root/,
      /requested operation requires superuser privilege/,
      /this command has to be run (?:with superuser privileges|under the root user)/,
      /nvidia-installer must be run as root/,
    ],
  },
  {
    code: "dpkg-locked",
    regexes: [
      /(?<!waiting for cache lock: )could not get lock \/var\/(?:lib|cache)\/(?:dpkg|apt)/,
      /(?:frontend lock|administration directory) \S+ is another process using it/,
      /dpkg (?:frontend|status database|database)(?: lock)? (?:is|was) locked by another process/,
      /failed to lock apt for exclusive operation: failed to lock directory \S+ E:could not get lock/,
      /another app is currently holding the yum lock/,
      /waiting for process with pid \d+ to finish/,
      /can't create transaction lock on \S+ \(resource temporarily unavailable/,
      /system management is locked by the application/,
    ],
    read: (_, log) => {
      const holder = log.value(
        /held by process (\d+(?: \([\w.-]+\))?)/,
        /(?:process|application) with pid (\d+)/,
        /another copy is running as pid (\d+)/,
      );
      return { detail: holder && `The lock is held by process ${holder}.` };
    },
  },
  {
    code: "dpkg-locked",
    regexes: [
      /waiting for cache lock: could not get lock \S+ it is held by process (?<holder>\d+(?: \([\w.-]+\))?)/,
    ],
    // The wait is over once apt goes on.
    read: ({ holder }, log) =>
      log.first(/reading package lists/)
        ? undefined
        : { severity: "warning", detail: `apt is waiting for process ${holder}.` },
  },
  { code: "dpkg-interrupted", regexes: [/dpkg was interrupted,? you must manually run/] },
  {
    code: "disk-full",
    regexes: [
      /no space left on device/,
      /you don't have enough free space in/,
      /disk quota exceeded/,
      /more space needed on the \S+ filesystem/,
      /needs \d+ ?[KMG]B (?:more space )?on the \S+ filesystem/,
      /not enough space (?:left in|on parti?tion mounted at) \//,
    ],
    // The kernel gives the same error when inotify's watches or the semaphores run out.
    read: (_, log, at) =>
      /inotify|watch|semget/i.test(log.words.slice(Math.max(0, at - 100), at)) ? undefined : {},
  },
  {
    code: "download-corrupt",
    regexes: [
      /hash sum mismatch/,
      /file has unexpected size \(\d+ != \d+\)/,
      /downloading successful, but checksum doesn't match/,
      /package does not match intended download/,
    ],
  },
  {
    code: "repository-unreachable",
    regexes: [
      /(?<passing>W: |warning: )?failed to fetch \S+ (?<why>40[1347]|50[0234]|could not (?:resolve|connect|handshake)|temporary failure resolving|(?:unable to|cannot initiate the) connect|connection (?:failed|timed out)|certificate verification failed)/,
      /the repository '?\S+ [^']*?'? ?(?<why>does not have a Release file|no longer has a Release file)/,
      /failed to download metadata for repo/,
    ],
    read: ({ why, passing }) => ({
      severity: passing ? "warning" : "error",
      detail: why && `apt says: ${why}.`,
    }),
  },
  {
    code: "package-file-conflict",
    regexes: [
      /trying to overwrite (?:shared )?'?[^ ']+'?,? which is also in package (?<other>[\w.+-]+)/,
      /from install of \S+ conflicts with file from package (?<other>[\w.+:-]+)/,
      /conflicts between attempted installs of (?<other>[\w.+:-]+)/,
    ],
    read: ({ other }) => ({ detail: `The file belongs to ${other}.` }),
  },
  {
    code: "package-not-found",
    regexes: [
      /unable to locate package (?<name>[\w.+-]+)/,
      /no package matching '?(?<name>[\w.+=*-]+)'? (?:is available|found available)/,
      /package '?(?<name>[\w.+:-]+)'? has no installation candidate/,
      /version '?(?<version>[\w.+:~*-]+)'? for '?(?<name>[\w.+:-]+)'? was not found/,
      /(?:no match for argument|unable to find a match|missing groups or modules): (?<name>[\w.+:-]+)/,
      /no package (?<name>[\w.+-]+) available/,
      /no provider of '(?<name>[\w.+-]+)' found/,
      /filtered out by modular filtering for argument: (?<name>[\w.+-]+)/,
    ],
    read: ({ name = "", version }) => {
      if (/^(?:linux-headers|kernel-(?:devel|headers))/i.test(name))
        return {
          code: "kernel-headers-missing",
          severity: "error",
          cause: `The repositories do not offer ${name}, without which DKMS cannot build the driver's module. They drop the headers of old kernels.`,
          fix: "Update the index. If it is still missing, install the current kernel with its headers (kernel-devel) and boot it, or take the exact package from the distribution's archive. Another version's headers will not do.",
        };
      if (!/nvidia|cuda|cudnn|nccl|cublas|nvinfer|tensorrt|nsight|openblas|datacenter-gpu/i.test(name))
        return;
      return { detail: `${name}${version ? ` ${version}` : ""} is not available.` };
    },
    symptomOf: ["repository-key-old", "repository-key-sha1", "repository-unsigned"],
  },
  {
    code: "apt-unmet-dependencies",
    regexes: [
      /Depends: (?<name>nvidia-(?:support|installer-cleanup)|glx-(?:alternative-[a-z]+|diversions)|update-glx|firmware-nvidia-gsp)(?::[a-z\d]+)? (?:\([^)]{1,60}\) )?but it is not installable/,
    ],
    read: ({ name = "" }) => {
      const component = name.startsWith("firmware") ? "non-free-firmware" : "contrib";
      return {
        cause: `The driver needs ${name}, which Debian keeps in its ${component} component, and apt's sources do not offer it.`,
        fix: `Add \`${component}\` after \`main\` in Debian's entries in /etc/apt/sources.list, or on the Components lines of /etc/apt/sources.list.d/debian.sources. Then run \`sudo apt-get update\`.`,
      };
    },
  },
  {
    code: "apt-unmet-dependencies",
    regexes: [
      /you have held broken packages/,
      /the following packages have unmet dependencies/,
      /unmet dependencies\. try/,
      /pkgProblemResolver::Resolve generated breaks/,
      /unable to satisfy dependencies\. reached two conflicting/,
      /held packages were changed and -y was used/,
      /nothing provides \S+ (?:[<>=]+ \S+ )?needed by/,
      /but none of the providers can be installed/,
      /problem(?: \d+)?: (?:conflicting requests|cannot install (?:both|the best))/,
      /error: package: \S+ \(\S+\) requires:/,
    ],
    read: (_, log) => {
      const first = log.value(
        /\b([a-z\d][\w.+:-]{1,80} : (?:Pre-?)?(?:Depends|Conflicts|Breaks): [\w.+:-]+(?: \([^)]{1,60}\))?)/,
        /(nothing provides \S+)/,
      );
      return { detail: first && `The first unmet dependency: ${first}.` };
    },
    symptomOf: ["package-file-conflict", "dpkg-interrupted"],
  },
];
