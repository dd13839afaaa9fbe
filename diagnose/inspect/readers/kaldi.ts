// Restores the lines of a pasted Kaldi log, and lets verification's parser judge them.
import { parseKaldiLog } from "../../../recipes/apps/kaldi/log";
import { loose, type Matcher, type Reading, scan, type SeenGpu } from "../reading";

const SOURCE = String.raw`\([^\s()]{0,160}(?:\s[^\s()]{1,60})?(?:\(\)){1,2}:[\w./-]{1,80}:\d{1,5}\)`;
const GPU = String.raw`([^:]{1,80}?) free: \d{1,7}M, used: \d{1,7}M, total: (\d{1,7})M, free/total: [\d.e-]{1,14}`;
const PHRASES = [
  "Manually selected to compute on CPU",
  "Tests without GPU use succeeded",
  "Tests with GPU use (if available) succeeded",
  "### Test OK!",
  "No CUDA GPU detected",
  "WE DID NOT GET A CUDA GPU",
  "Running on CPU!!!",
];

export function readKaldi(text: string): Reading[] {
  const lines: string[] = [];
  const byIndex = new Map<number, SeenGpu>();
  let start: number | undefined;
  const gpu = ([index, name = "", memory, capability]: string[], at: number): void => {
    start ??= at;
    const known = byIndex.get(Number(index));
    byIndex.set(Number(index), {
      // A pasted tab may be question marks.
      name: name.replace(/[?\ufffd\\]/g, " ").trim(),
      computeCapability: capability || known?.computeCapability,
      memoryMiB: Number(memory),
    });
  };
  scan(text, [
    [
      loose`(?:LOG|WARNING|ERROR) \([^\s()]{0,120}\(\):(?:cu-|cuda-gpu)[\w-]{1,40}\.cc:\d`,
      (_, at) => (start ??= at),
    ],
    [loose`cudaSetDevice\((\d{1,2})\): ${GPU}`, gpu],
    [loose`The active GPU is \[(\d{1,2})\]: ${GPU}(?: version (\d{1,2}\.\d))?`, gpu],
    [
      loose`The active GPU is \[\d{1,2}\]:`,
      (_, at) => {
        start ??= at;
        lines.push("The active GPU is [0]:");
      },
    ],
    ...PHRASES.map((phrase): Matcher => [
      loose`${phrase.replace(/[()]/g, "\\$&").replace("### ", "")}`,
      (_, at) => {
        if (phrase.includes("GPU use") || phrase.startsWith("WE")) start ??= at;
        if (start !== undefined) lines.push(phrase);
      },
    ]),
    [
      loose`(?:ERROR|ASSERTION_FAILED) ${SOURCE}`,
      (_, at, end) => {
        start ??= at;
        const [entry = ""] = text
          .slice(end, end + 400)
          .split(/\[ ?Stack-Trace|(?:LOG|WARNING|ERROR) ?\(|###/);
        const code = loose`cudaError_t (\d{1,5})`.exec(entry)?.[1];
        const [words = ""] = entry.trim().split("\n");
        const restored = words.replace(loose`cudaError_t \d+`, `cudaError_t ${code}`);
        lines.push(`ERROR (:0) ${restored}${code && !words.includes(code) ? ` cudaError_t ${code}` : ""}`);
      },
    ],
    [
      loose`KALDI_ASSERT: ([^\n]{1,200})`,
      ([words], at) => lines.push(`KALDI_ASSERT: ${words}`) && (start ??= at),
    ],
  ]);
  if (start === undefined) return [];
  const { ok, usedGpu, errorCode, errorText } = parseKaldiLog(lines.join("\n"));
  const gpus = [...byIndex].sort(([a], [b]) => a - b).map(([, gpu]) => gpu);
  return [{ kind: "kaldi", at: start, ok, usedGpu, errorCode, errorText, gpus }];
}
