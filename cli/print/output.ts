import { aligned, jsonText } from "../../audit/report/text";
import { plain } from "../../system/sanitise";

export { plain };

export interface Output {
  /** Whether to show details: steps, packages, and each GPU that passed. */
  verbose: boolean;
  /** The result, for people: on stdout, or on stderr under `--json`. */
  say(text: string): void;
  /** Progress and warnings, on stderr. */
  note(text: string): void;
  /** The result, for programs. Printed only under `--json`. */
  document(value: unknown): void;
}

let documentPrinted = false;

/** Whether stdout has its one JSON document. */
export function hasDocument(): boolean {
  return documentPrinted;
}

export function createOutput(flags: { json?: boolean; format?: string; verbose?: boolean }): Output {
  const json = flags.json || flags.format === "json";
  const forPrograms = json || (flags.format ?? "table") !== "table";
  const note = (text: string): void => void process.stderr.write(`${plain(text)}\n`);
  return {
    verbose: flags.verbose ?? false,
    say: forPrograms ? note : (text) => void process.stdout.write(`${plain(text)}\n`),
    note,
    document(value) {
      if (!json) return;
      documentPrinted = true;
      process.stdout.write(jsonText(value));
    },
  };
}

export function indent(text: string): string {
  return text.replace(/^/gm, "  ");
}

/** Rows in aligned columns. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => plain(cell).replace(/\s/g, " ")));
  return aligned(cells).join("\n");
}
