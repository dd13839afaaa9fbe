import type { GpuModel } from "../../catalog/requirements";
import { consequencesOf, modelOf } from "../../diagnose/inspect/consequences";
import type { Disagreement, ListedGpu } from "../../diagnose/inspect/merge-gpus";
import { readToolOutput, type ToolOutput } from "../../diagnose/inspect/read-output";
import type { Kind } from "../../diagnose/inspect/reading";
import { explain, refuse } from "../../input/problems";
import { givenName, readGivenText } from "../../input/text-file";
import { createOutput, table } from "../print/output";

const MAX_MEGABYTES = 20;
const TOOLS: Record<Kind, string> = {
  devicequery: "deviceQuery",
  bandwidthtest: "bandwidthTest",
  "nvidia-smi": "nvidia-smi",
  "driver-version": "/proc/driver/nvidia/version",
  dkms: "dkms status",
  nvcc: "nvcc --version",
  "cuda-version": "CUDA's version file",
  "cudnn-header": "cuDNN's header",
  lspci: "lspci",
  kaldi: "Kaldi's log",
};
const SUBJECTS: Record<string, string> = {
  driver: "the driver",
  driverCuda: "the driver's CUDA",
  runtimeCuda: "the CUDA runtime",
  cuda: "the CUDA toolkit",
  cudnn: "cuDNN",
  nvml: "the driver's library",
  ok: "the result",
  "gpus.length": "the number of GPUs",
};

function summaryOf(found: ToolOutput): string {
  const { ok, errorCode, errorText, usedGpu, bandwidth } = found;
  const result = [ok ? "passed" : "failed", errorCode !== undefined && `CUDA error ${errorCode}`, errorText];
  const rates = Object.entries(bandwidth ?? {}).map(
    ([direction, rate]) => `${direction.replace(/To(.)/, " to $1").toLowerCase()} ${rate} GB/s`,
  );
  const rows = [
    ["Read", found.kinds.map((kind) => TOOLS[kind]).join(", ")],
    ["Result", ok !== undefined && result.filter(Boolean).join(": ")],
    ["Ran on", usedGpu !== undefined && (usedGpu ? "the GPU" : "the CPU only")],
    ["Driver", found.driver],
    ["Driver's library", found.nvml],
    ["Driver supports", found.driverCuda && `CUDA ${found.driverCuda}`],
    ["CUDA runtime", found.runtimeCuda],
    ["CUDA toolkit", found.cuda],
    ["cuDNN", found.cudnn],
    ["Bandwidth", rates.join(", ")],
  ];
  return table(rows.filter((row): row is string[] => Boolean(row[1])));
}

function gpuTable(gpus: ListedGpu[], models: (GpuModel | undefined)[]): string {
  const inferred = (value?: string): string | undefined => value && `${value} (catalog)`;
  const rows = gpus.map((gpu, i) => [
    String(i),
    gpu.name ?? (gpu.partialName ? `${gpu.partialName}...` : gpu.pciId && inferred(models[i]?.name)),
    gpu.computeCapability ?? inferred(models[i]?.computeCapability),
    gpu.memoryMiB === undefined ? undefined : `${gpu.memoryMiB} MiB`,
    gpu.busId,
    gpu.pciId && `10de:${gpu.pciId}`,
    [gpu.fault, gpu.mig && "MIG", gpu.kernelDriver && `held by ${gpu.kernelDriver}`]
      .filter(Boolean)
      .join(", "),
  ]);
  const head = ["GPU", "NAME", "CAPABILITY", "MEMORY", "BUS", "PCI ID", "STATE"];
  const isUsed = (_: unknown, column: number): boolean => rows.some((row) => row[column]);
  return table([head, ...rows].map((row) => row.filter(isUsed).map((cell) => cell || "-")));
}

function describeDisagreement({ key, values }: Disagreement): string {
  const word = (value: string): string => (key !== "ok" ? value : value === "true" ? "passed" : "failed");
  const claims = values.map(({ value, kind }) => `${word(value)} (${TOOLS[kind]})`);
  const subject = SUBJECTS[key] ?? key.replace(/gpus\[(\d+)\]\./, "GPU $1's ");
  return `The outputs disagree on ${subject}: ${claims.join(", ")}.`;
}

export async function run([file = "-"]: string[], flags: { json?: boolean }): Promise<number> {
  const output = createOutput(flags);
  const text = await readGivenText(file, MAX_MEGABYTES);
  const found = readToolOutput(text);
  if (found.kinds.length === 0) {
    const cause = text.trim() === "" ? "It is empty." : "The text is not recognised.";
    const fix = `inspect reads ${Object.values(TOOLS).join(", ")}. For an error log, use \`gpunode explain\`.`;
    throw refuse([explain(`${givenName(file)}  ${cause}`, fix)]);
  }
  const { gpus = [], disagreements = [], notes = [] } = found;
  const models = gpus.map(modelOf);
  const catalog = consequencesOf(found, models);
  const { problems, remarks, gencode } = catalog;
  const lines = [
    ...problems.map((it) => `Problem: ${it}`),
    ...disagreements.map(describeDisagreement),
    ...notes,
    ...remarks,
    gencode &&
      `To compile with CUDA ${gencode.cuda}: ${gencode.flags.map((it) => `-gencode ${it}`).join(" ")}`,
    found.ok === false && "`gpunode explain` on the same text names the cause and the fix, if it knows them.",
  ];
  const parts = [
    summaryOf(found),
    gpus.length > 0 && gpuTable(gpus, models),
    lines.filter(Boolean).join("\n"),
  ];
  output.say(parts.filter(Boolean).join("\n\n"));
  output.document({ ...found, catalog });
  return found.ok === false || problems.length > 0 ? 1 : 0;
}
