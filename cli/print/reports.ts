// Which reports a command makes, and where they go.
import { statSync } from "node:fs";
import type { Audit } from "../../audit/audit";
import type { Measurement } from "../../audit/measurement";
import { changesSince } from "../../audit/report/changes";
import { type FileFormat, realPathOf, reportFiles, writeReports } from "../../audit/report/files";
import type { PageContent } from "../../audit/report/page/page";
import { readSavedAudit, readSavedBench } from "../../audit/report/saved";
import { terminalReport } from "../../audit/report/terminal";
import { jsonText } from "../../audit/report/text";
import { explain, refuse } from "../../input/problems";
import { shownName } from "../../input/text-file";
import type { Output } from "./output";

// Each of these loads a package from outside the bundle, so it is loaded only when its format is asked for.
const csv = (): typeof import("../../audit/report/csv") => require("../../audit/report/csv");
const prometheus = (): typeof import("../../audit/report/prometheus") =>
  require("../../audit/report/prometheus");
const page = (): typeof import("../../audit/report/page/page") => require("../../audit/report/page/page");

export interface ReportFlags {
  json?: boolean;
  format?: string;
  output?: string[];
  since?: string;
  bench?: string;
}

/** The other flags that affect reports. */
type NodeFlags = Partial<Record<"limit" | "hosts" | "inventory" | "fleet", string>>;

export function htmlPage(content: PageContent): string {
  return page().htmlPage(content);
}

/**
 * Checks the flags and reads their files before any node is reached. The returned function shows the audit.
 * `output` must have been made from the same flags.
 */
export function prepareReports(
  flags: ReportFlags & NodeFlags,
  output: Output,
): (audit: Audit) => Promise<void> {
  const { since, bench, format = flags.json ? "json" : "table" } = flags;
  if (flags.json && format !== "json") {
    const fix = "Give one of them, and write the other report with -o FILE.";
    throw refuse([explain(`--json and --format ${format} both choose what is printed.`, fix)]);
  }
  const formats: FileFormat[] = ["json", "csv", "prometheus", "html"];
  const files = reportFiles(flags.output ?? [], formats, [bench, flags.hosts, flags.inventory, flags.fleet]);
  if (bench !== undefined && format !== "html" && !files.some((it) => it.format === "html"))
    throw refuse([
      explain("--bench puts plots in the HTML page, and none is asked for.", "Add -o FILE.html."),
    ]);

  const firstRun =
    since !== undefined &&
    files.some((it) => it.format === "json" && realPathOf(it.file) === realPathOf(since)) &&
    !statSync(since, { throwIfNoEntry: false });
  const earlier = since === undefined || firstRun ? undefined : readSavedAudit(since);
  const measurement = bench === undefined ? undefined : readSavedBench(bench);
  if (firstRun)
    output.note(`${shownName(since)} does not exist yet. The next audit will be compared with this one.`);

  return async (audit) => {
    const changes = earlier && changesSince(earlier, audit, flags.limit !== undefined);
    const texts: Record<FileFormat, () => string | Promise<string>> = {
      json: () => jsonText({ ...audit, changes }),
      csv: () => csv().csvReport(audit),
      prometheus: () => prometheus().prometheusReport(audit),
      html: () => htmlPage({ audit, measurement, changes }),
    };
    if (format === "table") output.say(terminalReport(audit, changes));
    else if (format === "json") output.document({ ...audit, changes });
    else process.stdout.write(await texts[format as FileFormat]());
    await writeReports(files, (it) => texts[it]());
    // Cron mails whatever is printed.
    if (files.length > 0 && process.stderr.isTTY)
      output.note(`Wrote ${files.map(({ file }) => shownName(file)).join(", ")}.`);
  };
}

/** Checks `bench`'s `-o` files before any node is reached. The returned function writes them. */
export function prepareBenchReports(
  flags: Pick<ReportFlags, "output">,
): (measurement: Measurement) => Promise<void> {
  const files = reportFiles(flags.output ?? [], ["json", "html"]);
  return (measurement) =>
    writeReports(files, (it) => (it === "json" ? jsonText(measurement) : htmlPage({ measurement })));
}
