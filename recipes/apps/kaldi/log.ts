export interface KaldiGpu {
  name: string;
  computeCapability?: string;
  memoryMiB?: number;
}

/** Only what the text supports is set. */
export interface KaldiLog {
  /** True when the tests passed on a GPU, false after an error or a run that kept to the CPU. */
  ok?: boolean;
  usedGpu?: boolean;
  /** Whether the pass that every test program first makes on the CPU succeeded. */
  passedOnCpu: boolean;
  /** CUDA's number for the first error. */
  errorCode?: number;
  /** The first error, without Kaldi's prefix. */
  errorText?: string;
  /** The GPUs that it made active, in order. */
  gpus: KaldiGpu[];
}

const errorLine =
  /\b(?:ERROR|ASSERTION_FAILED) \(.*?:\d+\)\s*(.*)|(KALDI_ASSERT: .*|error while loading shared libraries: .*)/;
const noGpuLine = /No CUDA GPU detected|WE DID NOT GET A CUDA GPU|Running on CPU!!!/;

/** `rest` is `NAME<tab>free:1M, used:1M, total:2M, free/total:0.5 version 3.5`. A pasted tab may be `?`s. */
function readGpu(rest: string): KaldiGpu {
  const [name = ""] = rest.split(/free:| version \d/);
  const memory = /, total:(\d+)M/.exec(rest)?.[1];
  const computeCapability = / version (\d+\.\d+)/.exec(rest)?.[1];
  return {
    name: name.replaceAll("?", " ").trim(),
    ...(computeCapability === undefined ? {} : { computeCapability }),
    ...(memory === undefined ? {} : { memoryMiB: Number(memory) }),
  };
}

/** Reads what cu-vector-test, another of Kaldi's GPU tests, or cuda-gpu-available printed. */
export function parseKaldiLog(text: string): KaldiLog {
  const log: KaldiLog = { passedOnCpu: false, gpus: [] };
  let isOnGpu = false;
  for (const line of text.split(/\r?\n/)) {
    let match;
    if ((match = /The active GPU is \[\d+\]:(.*)/.exec(line))) {
      log.gpus.push(readGpu(match[1] ?? ""));
      log.usedGpu = isOnGpu = true;
      delete log.ok;
    } else if (line.includes("Manually selected to compute on CPU")) {
      isOnGpu = false;
    } else if (line.includes("Tests without GPU use succeeded")) {
      log.passedOnCpu = true;
    } else if (/Tests with GPU use \(if available\) succeeded|### Test OK!/.test(line)) {
      // Kaldi prints this after a second pass on the CPU too.
      log.ok = isOnGpu;
      log.usedGpu ??= false;
    } else if (noGpuLine.test(line)) {
      log.ok = isOnGpu = false;
      log.usedGpu ??= false;
    }
    if (log.errorText === undefined && (match = errorLine.exec(line))) {
      log.errorText = (match[1] ?? match[2] ?? "").trim();
      const code = /cudaError_t (\d+)/.exec(line)?.[1];
      if (code !== undefined) log.errorCode = Number(code);
    }
  }
  if (log.errorText !== undefined) log.ok = false;
  return log;
}
