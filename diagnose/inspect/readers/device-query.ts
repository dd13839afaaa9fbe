// Restores the lines of a pasted deviceQuery or deviceQueryDrv, and lets verification's parser judge them.
import { parseDeviceQuery } from "../../../recipes/verify/read-device-query";
import { loose, type Matcher, type Reading, scan } from "../reading";

interface Run {
  at: number;
  /** Where its last known line ends. */
  end: number;
  lines: string[];
  lastIndex: number;
  /** From the closing line, and from deviceQueryDrv, which has no runtime. */
  driverCuda?: string;
  runtimeCuda?: string;
  summaryNames: string[];
}

const VERSION = String.raw`(\d{1,2}\.\d{1,2})`;
/** A verdict further than this from the run's last line is another program's. */
const VERDICT_REACH = 2500;

/** CUDA 3 printed 3.2 as 3.20. */
function series(version: string): string {
  return version.replace(/^([23]\.\d)0$/, "$1");
}

/** The words after `-> `, which the next known line ends where line breaks were lost. */
export function errorTextAt(text: string, at: number): string | undefined {
  const words = /^[^>]{0,80}?-> ?([^\n]{1,200})/.exec(text.slice(at, at + 300))?.[1];
  return words?.split(/Result ?=|CUDA error at|\[\w{1,20}\] test/)[0]?.trim() || undefined;
}

function findRuns(text: string): Run[] {
  const runs: Run[] = [];
  let open: Run | undefined;
  const start = (at: number): Run => {
    runs.push((open = { at, end: at, lines: [], lastIndex: -1, summaryNames: [] }));
    return open;
  };
  const matcher = (pattern: RegExp, found: (run: Run, groups: string[], end: number) => unknown): Matcher => [
    pattern,
    (groups, at, end) => {
      const run = open ?? start(at);
      run.end = end;
      found(run, groups, end);
    },
  ];
  const gpuLine = (pattern: RegExp, line: (groups: string[]) => string): Matcher =>
    matcher(pattern, (run, groups) => {
      // The text began below the GPU's name.
      if (run.lastIndex < 0) run.lines.push(`Device ${++run.lastIndex}: ""`);
      run.lines.push(line(groups));
    });
  const device: Matcher[1] = ([index, name = ""], at, end) => {
    const run = open && Number(index) > open.lastIndex ? open : start(at);
    Object.assign(run, { lastIndex: Number(index), end });
    run.lines.push(/Emulation/.test(name) ? "Found 0 CUDA Capable device" : `Device ${index}: "${name}"`);
  };
  const verdict: Matcher[1] = ([word], at) => {
    if (open && at - open.end < VERDICT_REACH) open.lines.push(`Result = ${word}`);
    open = undefined;
  };

  scan(text, [
    [loose`CUDA Device Query \((?:Runtime|Driver) API\)`, (_, at) => start(at)],
    [loose`Starting\.\.\.|\[(?:Vector addition|Matrix Multiply|CUDA Bandwidth)`, () => (open = undefined)],
    matcher(loose`(?:Detected|Found) (\d{1,3}) CUDA Capable device`, (run, [count]) =>
      run.lines.push(`Found ${count} CUDA Capable device`),
    ),
    matcher(
      loose`There (?:is|are) (no|\d{1,3}) (?:available )?device(?:s|\(s\))? (?:that )?support(?:ing)? CUDA`,
      (run, [count]) => run.lines.push(`Found ${count === "no" ? 0 : count} CUDA Capable device`),
    ),
    [loose`Device (\d{1,3}) : "{1,2}([^"]{1,80})"(?="?[^"]{0,160}?CUDA (?:Driver|Capability))`, device],
    [
      loose`Device (\d{1,3}) : "{1,2}((?:NVIDIA|GeForce|Tesla|Quadro)[^"]{1,70})"(?! with|"?[^"]{0,160}?CUDA (?:Driver|Capability))`,
      device,
    ],
    [loose`Device (\d{1,3}) : ([^":\s][^":]{0,80}?) (?=CUDA Driver Version)`, device],
    matcher(
      loose`CUDA Driver Version / Runtime Version:? ${VERSION} / ${VERSION}`,
      (run, [driver, runtime]) =>
        run.lines.push(`CUDA Driver Version / Runtime Version ${driver} / ${runtime}`),
    ),
    [
      loose`CUDA (Driver|Runtime) Version: ${VERSION}(?![.\d])`,
      ([which, version = ""], at) => {
        // People write these words themselves too, so they count only below a GPU's name.
        if (!open || open.lastIndex < 0 || at - open.end > 200) return;
        open[which === "Driver" ? "driverCuda" : "runtimeCuda"] = series(version);
      },
    ],
    gpuLine(
      loose`CUDA Capability Major / Minor version number : (\d{1,2})\.(\d)`,
      ([major, minor]) => `CUDA Capability Major/Minor version number: ${major}.${minor}`,
    ),
    gpuLine(
      loose`Major revision number : (\d)[^]{1,120}?Minor revision number : (\d)`,
      ([major, minor]) => `CUDA Capability Major/Minor version number: ${major}.${minor}`,
    ),
    gpuLine(
      loose`Total amount of global memory : (\d{1,15}) (MBytes|bytes)`,
      ([size, unit]) => `Total amount of global memory: ${size} ${unit}`,
    ),
    gpuLine(
      loose`Device PCI (?:Domain ID / )?Bus ID / (?:PCI )?location ID : (?:(\d{1,5}) / )?(\d{1,3}) / (\d{1,2})`,
      ([domain, bus, slot]) => `Device PCI ID: ${domain && `${domain} / `}${bus} / ${slot}`,
    ),
    [loose`Peer(?:-to-Peer \(P2P\))? access from|Compute Mode:`, (_, at) => open && (open.end = at)],
    matcher(
      loose`CUDA Driver Version = ${VERSION}, CUDA Runtime Version = ${VERSION}(?:, NumDevs = (\d{1,3}))?`,
      (run, [driver = "", runtime = "", count]) => {
        Object.assign(run, { driverCuda: series(driver), runtimeCuda: series(runtime) });
        if (count) run.lines.push(`Found ${count} CUDA Capable device`);
      },
    ),
    [
      loose`, Device\d{0,2} = ([^,\n=]{1,80}?)(?= (?:,|\n|$|Result|\[|PASSED))`,
      ([name = ""], at, end) => {
        if (!open || at - open.end > 2) return;
        open.end = end;
        open.summaryNames.push(name);
      },
    ],
    matcher(
      loose`(?:cudaGetDeviceCount|cuDeviceGetCount|cuInit\(0\)) returned (\d{1,5})`,
      (run, [code], end) => {
        const words = errorTextAt(text, end);
        run.lines.push(`cudaGetDeviceCount returned ${code}${words ? ` -> ${words}` : ""}`);
      },
    ),
    matcher(loose`cudaGetDeviceCount FAILED`, (run) => run.lines.push("Result = FAIL")),
    [
      loose`(?:CUDA error at [^\n]{0,200}?code=|checkCudaErrors\(\) Driver API error = )(\d{1,5})(?:\((\w{1,60})\))?`,
      ([code, name], at) => {
        if (open && at - open.end < VERDICT_REACH)
          open.lines.push(`cudaCall returned ${code}${name && ` -> ${name}`}`);
      },
    ],
    [loose`Result = (PASS|FAIL)`, verdict],
    [loose`(?<=\n|results\.\.\. |TEST |Test )(PASS|FAIL)ED\b`, verdict],
  ]);
  return runs;
}

export function readDeviceQuery(text: string): Reading[] {
  return findRuns(text).map(({ at, lines, driverCuda, runtimeCuda, summaryNames }) => {
    const query = parseDeviceQuery(lines.join("\n"));
    const gpus = query.gpus.map((gpu) => ({ ...gpu, name: gpu.name || undefined }));
    if (gpus.length === 1 && summaryNames.length === 1) gpus[0]!.name ??= summaryNames[0];
    return {
      kind: "devicequery",
      at,
      driverCuda,
      runtimeCuda,
      ...query,
      gpus: gpus.length > 0 || query.count === 0 ? gpus : summaryNames.map((name) => ({ name })),
    };
  });
}
