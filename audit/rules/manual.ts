import type { Rule } from "../../model/finding";
import { ruleGroups } from ".";

/** Markdown would take a placeholder such as `<file>` for a tag, and `*` for emphasis. */
function prose(text: string): string {
  return text.replace(/`[^`]*`|[<*]/g, (it) => (it.length === 1 ? `\\${it}` : it));
}

function entry({ code, severity, component, title, cause, fix }: Rule): string {
  return `### ${code}\n\n**${prose(title)}** (${severity}, ${component}). ${prose(cause)}\n\nFix: ${prose(fix)}\n`;
}

/** The text of docs/findings.md. */
export function rulesManual(): string {
  const head =
    "# Finding codes\n\n" +
    "[`audit`](audit.md), [`explain`](commands.md#explain) and [`bench`](commands.md#bench) share these codes, which do not change.\n" +
    "A finding may be more or less severe than this page says, and its fix may be more specific.\n" +
    "`npm run generate` writes this page from `audit/rules/`.\n";
  const groups = Object.entries(ruleGroups).flatMap(([name, all]) => [`## ${name}\n`, ...all.map(entry)]);
  return [head, ...groups].join("\n");
}
