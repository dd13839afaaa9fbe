// Finds every known tool output in a text, and merges them into one result.
import { matchesVersion, seriesOf } from "../../catalog/version";
import { defined } from "../../system/defined";
import { cleanOutput } from "./clean";
import { type Disagreement, type ListedGpu, MAX_GPUS, mergeGpus } from "./merge-gpus";
import { readBandwidthTest } from "./readers/bandwidth-test";
import { readCudaVersion } from "./readers/cuda-version";
import { readCudnnHeader } from "./readers/cudnn-header";
import { readDeviceQuery } from "./readers/device-query";
import { readDkms } from "./readers/dkms";
import { readDriverVersion } from "./readers/driver-version";
import { readKaldi } from "./readers/kaldi";
import { readLspci } from "./readers/lspci";
import { readNvcc } from "./readers/nvcc";
import { readNvidiaSmi } from "./readers/nvidia-smi";
import { readSmiCsv } from "./readers/smi-csv";
import type { Bandwidth, Kind, Reader, Reading, Versions } from "./reading";

/** Only what the text supports is set. */
export interface ToolOutput extends Versions {
  /** The tools that were recognised, in the order of the text. Empty if none was. */
  kinds: Kind[];
  /** False if any output shows a failure; true if one shows success and none a failure. */
  ok?: boolean;
  /** CUDA's number for the first error. */
  errorCode?: number;
  errorText?: string;
  usedGpu?: boolean;
  gpus?: ListedGpu[];
  bandwidth?: Bandwidth;
  disagreements?: Disagreement[];
  notes?: string[];
}

const READERS: Reader[] = [
  readDeviceQuery,
  readBandwidthTest,
  readNvidiaSmi,
  readSmiCsv,
  readDriverVersion,
  readDkms,
  readNvcc,
  readCudaVersion,
  readCudnnHeader,
  readLspci,
  readKaldi,
];
const VERSIONS = ["driver", "driverCuda", "runtimeCuda", "cuda", "cudnn", "nvml"] as const;
/** These tell what is on disk, and yield to a tool that tells what runs. */
const ON_DISK: Kind[] = ["dkms", "cuda-version"];
/** Merging costs more than reading, so it has a bound. A tool that repeats itself counts once. */
const MAX_READINGS = 64;

/** Each distinct output at its last place in the text, and whether there were too many to keep. */
function findReadings(raw: string): { readings: Reading[]; cut: boolean } {
  const text = cleanOutput(raw).replace(/\n{2,}/g, "\n");
  let cut = false;
  const readings = READERS.flatMap((read) => {
    const distinct = new Map<string, Reading>();
    for (const reading of read(text)) {
      cut ||= reading.gpus.length > MAX_GPUS;
      const key = JSON.stringify({ ...reading, at: 0, gpus: reading.gpus.slice(0, MAX_GPUS) });
      if (distinct.size < MAX_READINGS || distinct.has(key)) distinct.set(key, reading);
      else cut = true;
    }
    return [...distinct.values()];
  });
  return { readings: readings.sort((a, b) => a.at - b.at), cut };
}

type Claim = Disagreement["values"][number];

function agree(key: string, a: Claim, b: Claim): boolean {
  // version.json numbers the release (12.4.1) and nvcc its own build (12.4.131).
  if (key === "cuda" && a.kind !== b.kind) return seriesOf(a.value) === seriesOf(b.value);
  return matchesVersion(a.value, b.value) || matchesVersion(b.value, a.value);
}

/** The distinct values of one key, the one to report first: what runs before what is on disk, then the latest. */
function claimsOf(key: keyof Versions, readings: Reading[]): Claim[] {
  const claims = readings
    .flatMap(({ kind, [key]: value }) => (value === undefined ? [] : [{ value, kind }]))
    .reverse()
    .sort((a, b) => Number(ON_DISK.includes(a.kind)) - Number(ON_DISK.includes(b.kind)));
  const distinct: Claim[] = [];
  for (const claim of claims) {
    const same = distinct.find((it) => agree(key, it, claim));
    if (!same) distinct.push(claim);
    else if (claim.value.startsWith(`${same.value}.`)) Object.assign(same, claim);
  }
  return distinct;
}

function verdictOf(readings: Reading[]): Pick<ToolOutput, "ok" | "errorCode" | "errorText"> {
  const failed = readings.filter((it) => it.ok === false);
  if (failed.length === 0) return { ok: readings.find((it) => it.ok)?.ok };
  const first = failed.find((it) => it.errorCode !== undefined) ?? failed.find((it) => it.errorText);
  return { ok: false, errorCode: first?.errorCode, errorText: first?.errorText };
}

/** Where one tool passed and another failed, or lists of every GPU differ in length. */
function otherDisagreements(readings: Reading[]): Disagreement[] {
  const verdicts = [false, true].flatMap((ok) => {
    const kind = readings.find((it) => it.ok === ok)?.kind;
    return kind ? [{ value: String(ok), kind }] : [];
  });
  const counts = new Map<number, Kind>();
  for (const { kind, count, gpus, errorText } of readings) {
    const listsAll = ["lspci", "nvidia-smi", "devicequery"].includes(kind) && errorText === undefined;
    if (listsAll && (count ?? gpus.length) > 0) counts.set(count ?? gpus.length, kind);
  }
  const lengths = [...counts]
    .sort(([a], [b]) => b - a)
    .map(([count, kind]) => ({ value: String(count), kind }));
  return [
    { key: "ok", values: verdicts },
    { key: "gpus.length", values: lengths },
  ];
}

/** Pure, and linear in the length of the text, whatever it holds. */
export function readToolOutput(text: string): ToolOutput {
  const { readings, cut } = findReadings(text);
  const claims = VERSIONS.map((key) => ({ key, values: claimsOf(key, readings) }));
  const { gpus, disagreements: ofGpus } = mergeGpus(readings);
  const disagreements = [...claims, ...otherDisagreements(readings), ...ofGpus].filter(
    (it) => it.values.length > 1,
  );
  const notes = new Set(readings.flatMap((it) => it.notes ?? []));
  const announced = Math.max(0, ...readings.map((it) => it.count ?? 0));
  if (announced > gpus.length)
    notes.add(`The text announces ${announced} GPUs and describes ${gpus.length}.`);
  if (cut) notes.add("The text holds more outputs or GPUs than one machine has: only the first were read.");
  const saysNone = readings.some((it) => it.count === 0 || it.kind === "lspci");
  return defined({
    kinds: [...new Set(readings.map((it) => it.kind))],
    ...verdictOf(readings),
    ...Object.fromEntries(claims.map(({ key, values }) => [key, values[0]?.value])),
    usedGpu: readings.find((it) => it.usedGpu !== undefined)?.usedGpu,
    gpus: gpus.length > 0 || saysNone ? gpus : undefined,
    bandwidth: readings.findLast((it) => it.bandwidth)?.bandwidth,
    disagreements: disagreements.length > 0 ? disagreements : undefined,
    notes: notes.size > 0 ? [...notes] : undefined,
  });
}
