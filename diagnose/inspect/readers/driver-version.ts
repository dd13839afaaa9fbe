import { DRIVER, loose, type Reading, Readings, scan } from "../reading";

/** Reads /proc/driver/nvidia/version, and the same words in the kernel's log. */
export function readDriverVersion(text: string): Reading[] {
  const readings = new Readings("driver-version");
  scan(text, [
    [
      loose`NVIDIA UNIX (?:Open |\w{1,12} )Kernel Module (?:for (?:x86_64|aarch64|ppc64le) )?(${DRIVER})`,
      ([driver], at) => readings.start(at, { driver }),
    ],
  ]);
  return readings.all;
}
