import { loose, type Reading, scan } from "../reading";

const PARTS = ["MAJOR", "MINOR", "PATCHLEVEL"];

/** Reads cudnn.h, cudnn_version.h, or what grep kept of them. Markdown may have taken the `#`. */
export function readCudnnHeader(text: string): Reading[] {
  const headers: { at: number; parts: string[] }[] = [];
  scan(text, [
    [
      loose`define CUDNN_?(MAJOR|MINOR|PATCHLEVEL) (\d{1,3})(?!\d)`,
      ([part = "", value = ""], at) => {
        if (part === "MAJOR") headers.push({ at, parts: [] });
        const parts = headers.at(-1)?.parts;
        if (parts?.length === PARTS.indexOf(part)) parts.push(value);
      },
    ],
  ]);
  return headers.map(({ at, parts }) => ({ kind: "cudnn-header", at, cudnn: parts.join("."), gpus: [] }));
}
