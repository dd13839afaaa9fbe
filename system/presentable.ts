import { plain } from "./plain";
import { redacted } from "./redact";

/** Where apt names one of the node's sources, whose path may hold a token. */
const APT_LINE = /(?<!\S)(?:[EWN]:|(?:Err|Get|Hit|Ign):?\d*) .*/g;

/** A node's output, fit to show: no terminal controls, and no password from a URL. */
export function presentable(text: string): string {
  return plain(text)
    .replace(/:\/\/[^/\s@]+@/g, "://")
    .replace(APT_LINE, (line) => (line.includes("://") ? redacted(line) : line));
}
