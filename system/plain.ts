import { stripVTControlCharacters } from "node:util";

// eslint-disable-next-line no-control-regex
const controlSequence = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** Text from a node or a file must not move the cursor, retitle the window or reorder a line. */
export function plain(text: string): string {
  // Node.js would take the text between such a sequence and a bell for a part of it.
  return stripVTControlCharacters(text.replace(controlSequence, ""))
    .replace(/\p{Surrogate}/gu, "\ufffd")
    .replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, "");
}
