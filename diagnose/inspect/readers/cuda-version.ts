import { loose, type Reading, Readings, scan } from "../reading";

/** Reads a toolkit's version.txt or version.json. The driver in the latter is the one it shipped with. */
export function readCudaVersion(text: string): Reading[] {
  const readings = new Readings("cuda-version");
  const found = ([cuda]: string[], at: number): Reading => readings.start(at, { cuda });
  scan(text, [
    // nvidia-smi's "CUDA Version" has a colon and two numbers.
    [loose`CUDA Version (\d{1,2}\.\d{1,2}\.\d{1,4})`, found],
    [loose`"CUDA SDK" ,[^{}]{0,80}?"version" : "(\d{1,2}\.\d{1,2}(?:\.\d{1,8})?)"`, found],
    [loose`"cuda" : \{ "version" : "(\d{1,2}\.\d{1,2}(?:\.\d{1,8})?)"`, found],
  ]);
  return readings.all;
}
