// Making a node's text fit to show.
import { plain } from "../../system/sanitise";

/** Plain text of at most `most` characters. */
export function clipped(text: string, most: number): string {
  const whole = plain(text);
  return whole.length <= most ? whole : `${whole.slice(0, most - 1).replace(/\p{Surrogate}$/u, "")}…`;
}

/** On one line, so that the text cannot imitate a line of the report. */
export function oneLine(text: string, most = 400): string {
  return clipped(plain(text).replace(/\s+/g, " ").trim(), most);
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, (_, it: unknown) => (typeof it === "string" ? plain(it) : it), 2)}\n`;
}

export function counted(count: number, word: string): string {
  return `${count} ${word}${count === 1 ? "" : "s"}`;
}

/** Such as `2027-03-31 06:00 UTC`. */
export function shownTime(at: string): string {
  return `${new Date(at).toISOString().slice(0, 16).replace("T", " ")} UTC`;
}

/** Breaks after spaces and commas. A longer word stays whole, so that a path can be copied. */
export function wrapped(line: string, width: number): string[] {
  const lines = [""];
  for (const word of line.split(/(?<= )|(?<=\d,)(?=\d)/)) {
    const last = lines.length - 1;
    if (lines[last] && (lines[last] + word).trimEnd().length > width) lines.push(word);
    else lines[last] += word;
  }
  return lines.map((it) => it.trimEnd());
}

/** The lines of a table, with each column as wide as its widest cell. */
export function aligned(rows: string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, cell.length)));
  return rows.map((row) =>
    row
      .map((cell, i) => cell.padEnd(widths[i] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
