import { loose, type Reading, Readings, scan } from "../reading";

/** Reads `nvcc --version`. */
export function readNvcc(text: string): Reading[] {
  const readings = new Readings("nvcc");
  let lineEnd = -Infinity;
  scan(text, [
    [
      loose`(?:compilation tools, release (\d{1,2}\.\d{1,2})(?:, V(\d{1,2}\.\d{1,2}\.\d{1,4}))?|release (\d{1,2}\.\d{1,2}), V(\d{1,2}\.\d{1,2}\.\d{1,4}))`,
      (groups, at, end) => {
        const [release = "", build] = groups.filter(Boolean);
        // Up to CUDA 5.0 the build was V0.2.1221, whatever the release.
        readings.start(at, { cuda: build?.startsWith(`${release}.`) ? build : release });
        lineEnd = end;
      },
    ],
    [
      loose`Build cuda_(\d{1,2}\.\d{1,2})[._]\S{0,30}compiler`,
      ([cuda], at) => at - lineEnd > 120 && readings.start(at, { cuda }),
    ],
  ]);
  return readings.all;
}
