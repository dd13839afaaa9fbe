// Parses what the PCI bus, the driver and the kernel log report about each GPU.
import type { TaggedLines } from "../../system/tagged-lines";
import { busIdIn, type GpuEvent, readGpuEvents } from "./kernel-log";

/** Counts are since the driver was loaded. A GPU without ECC has none. */
export interface GpuMemory {
  busId: string;
  uncorrected: number;
  corrected: number;
  /** Whether bad pages or rows wait for a reset to be taken out of use. */
  isRepairPending: boolean;
  hasRemapFailed: boolean;
  /** An error that nvidia-smi printed in place of a value. "N/A" is not an error. */
  error?: string;
}

export interface GpuHealth {
  /** The GPUs whose configuration space reads as all ones. */
  silent: string[];
  /** The GPUs that nvidia-smi listed. */
  listed: string[];
  /** The lines from nvidia-smi that are not a GPU's row. */
  smiMessages: string[];
  /** Absent where no log could be read. */
  events?: (GpuEvent & { count: number })[];
  /** Whether a log that was read goes back to the boot. */
  isLogWhole: boolean;
  /** Absent where nvidia-smi was not asked, or did not answer. */
  memory?: GpuMemory[];
}

const isRow = (line: string): boolean => /^[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.\d,/i.test(line);
const isYes = (value = ""): boolean => /^(yes|[1-9])/i.test(value);
const countOf = (value = ""): number => (/^\d+$/.test(value) ? Number(value) : 0);
const isValue = (value: string): boolean =>
  /^(\d+|yes|no|\[?(N\/A|Not Supported|.*deprecated.*)\]?)$/i.test(value);

function rowsOf(lines: string[]): Map<string, string[]> {
  const rows = lines.filter(isRow).map((line) => line.slice(0, 300).split(/\s*,\s*/));
  return new Map(rows.map(([busId = "", ...values]) => [busIdIn(busId) ?? busId, values]));
}

function readMemory(lines: string[]): GpuMemory[] | undefined {
  if (lines.at(-1) !== "exit=0") return undefined;
  // An older nvidia-smi reports remapped rows in a separate query.
  const split = lines.includes("rows") ? lines.indexOf("rows") : lines.length;
  const remapped = rowsOf(lines.slice(split));
  const gpus = [...rowsOf(lines.slice(0, split))].map(([busId, own]): GpuMemory => {
    const values = [...own, ...(remapped.get(busId) ?? [])];
    const [uncorrected, corrected, retiring, remapping, failed] = values;
    return {
      busId,
      uncorrected: countOf(uncorrected),
      corrected: countOf(corrected),
      isRepairPending: isYes(retiring) || isYes(remapping),
      hasRemapFailed: isYes(failed),
      error: values.find((it) => !isValue(it)),
    };
  });
  return gpus.length > 0 ? gpus : undefined;
}

/** If the first log is truncated, several are read. They overlap, so the highest count is used. */
function readEvents(lines: TaggedLines): GpuHealth["events"] {
  if (lines.first("kernel-log") === undefined) return undefined;
  const events = lines.words("kernel-event").flatMap(([, count, ...words]) => {
    return readGpuEvents([words.join(" ")]).map((event) => ({ ...event, count: countOf(count) }));
  });
  events.sort((a, b) => a.count - b.count);
  return [...new Map(events.map((it) => [`${it.kind} ${it.busId} ${it.xid}`, it])).values()];
}

export function readGpuHealth(lines: TaggedLines): GpuHealth {
  const smi = lines.all("smi");
  return {
    silent: lines
      .words("config")
      .flatMap(([busId = "", ...bytes]) => (bytes.join("") === "ffff" ? busId : [])),
    listed: [...rowsOf(smi).keys()],
    smiMessages: [...new Set(smi.filter((it) => it && !isRow(it) && !/^(exit=|Field )/.test(it)))].slice(
      0,
      16,
    ),
    events: readEvents(lines),
    isLogWhole: lines.words("kernel-log").some(([, extent]) => extent !== "partial"),
    memory: readMemory(lines.all("memory")),
  };
}
