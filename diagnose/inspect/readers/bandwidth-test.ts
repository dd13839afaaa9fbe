import { type Bandwidth, loose, type Reading, Readings, scan } from "../reading";
import { errorTextAt } from "./device-query";

const DIRECTIONS: Record<string, keyof Bandwidth> = {
  HD: "hostToDevice",
  DH: "deviceToHost",
  DD: "deviceToDevice",
};

/** Reads the CUDA sample bandwidthTest, as a table or with `--csv`. Of several sizes, the last counts. */
export function readBandwidthTest(text: string): Reading[] {
  const readings = new Readings("bandwidthtest");
  let open: Reading | undefined;
  let table: { direction: string; unit: string; end: number } | undefined;
  const measured = (at: number, direction: string, rate: string, unit: string): void => {
    const key = DIRECTIONS[direction];
    open ??= readings.start(at);
    // The sample's MB is 2^20 bytes, and its GB is 10^9.
    const gigabytes = Number(rate) * (unit === "M" ? 2 ** 20 / 1e9 : 1);
    if (key) (open.bandwidth ??= {})[key] = Math.round(gigabytes * 10) / 10;
  };
  const verdict = ([word]: string[]): void => {
    if (open) open.ok ??= word === "PASS";
    open = table = undefined;
  };
  scan(text, [
    [
      loose`\[CUDA Bandwidth Test\]|bandwidthTest(?:\.exe)? Starting\.\.\.`,
      (_, at) => (open = readings.start(at)),
    ],
    [
      loose`CUDA Device Query|\[Vector addition|(?<!Bandwidth Test\] - |bandwidthTest(?:\.exe)?\]? )Starting\.\.\.`,
      () => (open = table = undefined),
    ],
    [
      loose`Running on\.\.\.(?=[^:]{0,80}(?::[^:]{0,80}){0,2}?Device \d)`,
      (_, at) => (open ??= readings.start(at)),
    ],
    [
      loose`Device \d{1,3} : ([^\n":]{1,80}?)(?= (?:\n|$|(?:Quick|Range|Shmoo) Mode|Device \d))`,
      ([name]) => !table && open?.gpus.push({ name }),
    ],
    [
      loose`(H|D)(?:ost|evice) to (H|D)(?:ost|evice) Bandwidth[^]{0,250}?Bandwidth \((M|G)B/s\)`,
      ([from, to, unit = ""], _, end) => (table = { direction: `${from}${to}`, unit, end }),
    ],
    [
      /(?<![\d.])\d{4,10}\s(\d{1,8}\.\d)(?![\d.])/,
      ([rate = ""], at, end) => {
        if (!table || at - table.end > 80) return;
        measured(at, table.direction, rate, table.unit);
        table.end = end;
      },
    ],
    [
      loose`bandwidthTest-(H|D)2(H|D)(?:-\w{1,10})?, Bandwidth = (\d{1,8}\.\d) (M|G)B/s`,
      ([from, to, rate = "", unit = ""], at) => measured(at, `${from}${to}`, rate, unit),
    ],
    [
      loose`(?:cudaGetDevice(?:Properties|Count) returned |CUDA error at [^\n]{0,200}?code=)(\d{1,5})`,
      ([code], _, end) => {
        if (!open || open.errorCode !== undefined) return;
        Object.assign(open, { ok: false, errorCode: Number(code), errorText: errorTextAt(text, end) });
      },
    ],
    [loose`Result = (PASS|FAIL)`, verdict],
    [loose`(?<=\n|results\.\.\. |Test )(PASS|FAIL)ED\b`, verdict],
  ]);
  return readings.all;
}
