// One GPU's rows in nvidia-smi's table. They are found by the bus id, the one cell that no layout has changed.
import { parsePciLocation } from "../../../recipes/verify/read-device-query";
import { BUS_ID, loose, type SeenGpu } from "../reading";

export const ROW = loose`(?<![\w:])(${BUS_ID}) (?:On|Off|N/A|ERR!)`;
const NEXT = loose`[-=+]{4}|Processes|MIG devices|${BUS_ID}`;
const MEMORY = loose`Mi?B / (\d{1,7}) Mi?B`;
const MODE = loose`(?:On|Off|N/A|ERR!|WDDM|TCC|MCDM)\*?$`;

export interface Row {
  gpu: SeenGpu;
  /** A reading such as the fan's is ERR!, which healthy laptop GPUs show too. */
  sensorError: boolean;
}

/** `at` and `end` bound a match of ROW. */
export function readRow(text: string, busId: string, at: number, end: number): Row | undefined {
  const before = text.slice(Math.max(0, at - 90), at).trimEnd();
  // Markdown takes the bars for a table of its own, and drops them.
  const cells = before.endsWith("|") ? before.slice(0, -1).split("|") : before.split(/\n|[-=+]{4,}|\|/);
  const [, cell] = /^\d{1,2}\.?\s?(\D[^]*)$/.exec(cells.at(-1)?.trim() ?? "") ?? [];
  if (cell === undefined) return undefined;
  const name = cell.replaceAll("\n", " ").replace(MODE, "").trim();
  const [rest = ""] = text.slice(end, end + 400).split(NEXT, 1);
  const memory = MEMORY.exec(rest)?.[1];

  const gpu: SeenGpu = { location: parsePciLocation(busId) };
  if (name.endsWith("...")) gpu.partialName = name.slice(0, -3).trim();
  else if (!/^(ERR!|N\/A|Unknown ?Error|)$/.test(name)) gpu.name = name;
  if (memory !== undefined) gpu.memoryMiB = Number(memory);
  if (rest.includes("Enabled")) gpu.mig = true;
  // Two ERR!s can be the fan and the power of a GPU that computes.
  const errors = rest.split("ERR!").length - 1;
  if (cell.includes("ERR!") || errors > 2 || loose`^ \|? ERR!`.test(rest))
    gpu.fault = "nvidia-smi shows ERR!";
  return { gpu, sensorError: errors > 0 && !gpu.fault };
}
