import type { CheckRun, CheckVerdict } from "../app";

/** Guessing among ten classes gives 2.3, and no bias alone can beat that. */
const learnedLoss = 1;

/** What CUDA, cuBLAS, cuDNN and cuRAND say when other jobs hold the GPU or its memory. */
const occupied = /out of memory|busy or unavailable|CU(BLAS|DNN|RAND)_STATUS_\w*ALLOC(ATION)?_FAILED/;

const failed = (detail: string): CheckVerdict => ({ status: "failed", detail: `${detail}.` });

/** The line that says why Caffe stopped: a stack trace follows it. */
function cause(output: string): string | undefined {
  const fatal = /^F\d+ [^\]\n]*\] (.*)$/m.exec(output)?.[1];
  return (fatal ?? output.trim().split("\n").at(-1))?.replace(/\s+/g, " ").trim() || undefined;
}

/** A Caffe from before 2016 trains on a GPU by its number alone. The query before it has that GPU's name. */
function trainedOn(output: string): string | undefined {
  if (output.includes("] Use CPU.")) return undefined;
  const isOnGpu = /\] (Using GPUs|Use GPU with device ID) \d/.test(output);
  const queried = isOnGpu ? /\] Name: (.*)$/m.exec(output) : undefined;
  return (/\] GPU \d+: (.*)$/m.exec(output) ?? queried)?.[1]?.trim();
}

/** Judges the output of check.sh. */
export function judgeTraining({ code, output, gpu }: CheckRun): CheckVerdict {
  if (code !== 0) {
    const why = cause(output) ?? "it printed nothing";
    if (occupied.test(why)) return { status: "not-tested", detail: `the GPU is in use: ${why}.` };
    return failed(`its check exited with ${code}: ${why}`);
  }
  const used = trainedOn(output);
  if (!used) return failed("its log names no GPU, so it did not train on one");
  // Programs give one GPU different names, so compare its compute capability.
  const capability = /Major revision number: +(\d+)\n.*Minor revision number: +(\d+)/
    .exec(output)
    ?.slice(1)
    .join(".");
  if (gpu.computeCapability !== undefined && capability !== gpu.computeCapability) {
    return failed(
      `it ran on ${used} (compute capability ${capability ?? "not logged"}), not on ${gpu.name} (${gpu.computeCapability})`,
    );
  }
  const losses = [...output.matchAll(/\] Iteration (\d+)\b.*, loss = (\S+)/g)].map(([, iteration, text]) => ({
    iteration,
    text,
    value: Number(text),
  }));
  const broken = losses.find(({ value }) => !Number.isFinite(value));
  if (broken) return failed(`LeNet's loss was ${broken.text} at iteration ${broken.iteration}`);
  const [first, last] = [losses[0], losses.at(-1)];
  if (!first || !last || first === last || !output.includes("Optimization Done.")) {
    return failed("it stopped before the end of the training");
  }
  const course = `from ${first.text} to ${last.text} in ${last.iteration} iterations`;
  if (last.value >= Math.min(learnedLoss, first.value / 2)) {
    return failed(`LeNet did not learn: its loss went ${course}`);
  }
  return { status: "passed", detail: `LeNet's loss fell ${course} on ${used}.` };
}
