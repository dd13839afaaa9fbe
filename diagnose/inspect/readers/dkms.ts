import { addNote, DRIVER, loose, type Reading, Readings, scan } from "../reading";

/** Reads `dkms status`: `nvidia, 470.82.01, KERNEL, ARCH: installed`, or from dkms 2.8.6 `nvidia/470.82.01, ...`. */
export function readDkms(text: string): Reading[] {
  const installed = new Readings("dkms");
  const others = new Readings("dkms");
  const states = new Map<string, Reading>();
  scan(text, [
    [
      // nvidia-fs and nvidia-peermem have versions of their own, which are not of this shape.
      loose`nvidia(?:-[a-z\d-]{1,30}|_\d{3})?(?:,|/) (${DRIVER})(?:, ([\w.+~-]{1,80}), \w{1,12})? : (installed|built|added|broken)`,
      ([driver = "", kernel, state], at) => {
        const key = `${driver} ${state === "installed"}`;
        const reading = states.get(key) ?? (state === "installed" ? installed : others).start(at, { driver });
        states.set(key, reading);
        if (state === "installed") return;
        addNote(
          reading,
          `dkms has driver ${driver} as ${state}, not installed${kernel && `, for kernel ${kernel}`}.`,
        );
      },
    ],
  ]);
  // A leftover of an old driver does not compete with the one that is installed.
  if (installed.last) for (const reading of others.all) delete reading.driver;
  return [...installed.all, ...others.all];
}
