// Checks host names, user names and node names. The first two follow `valid_hostname` and `valid_ruser` of OpenSSH 9.6.
// Each function returns the reason why a text is invalid, as a sentence, or undefined if it is valid.
import { isIP } from "node:net";
import { quoted } from "./problems";

const MAX_LENGTH = 253;

/** What ssh refuses in both. Invisible characters and bytes that are not UTF-8 are always a mistake. */
function wordProblem(text: string, refused: RegExp): string | undefined {
  if (text === "") return "It is empty.";
  if (text.startsWith("-")) return "It starts with `-`, so ssh would take it for an option.";
  if (/(?! )[\p{C}\p{Z}\uFFFD]/u.test(text)) return "It holds a character that cannot be shown.";
  const [found] = refused.exec(text) ?? [];
  if (found === undefined) return undefined;
  const names: Partial<Record<string, string>> = { " ": "a space", "`": "a backtick" };
  return `It holds ${names[found] ?? quoted(found)}, which ssh refuses there.`;
}

export function whyNotUser(text: string): string | undefined {
  if (text.endsWith("\\")) return "It ends with a backslash, which ssh refuses.";
  return wordProblem(text, /['`";&<>|(){}]| -/);
}

export function whyNotHost(text: string): string | undefined {
  if (isIP(text) === 6) return undefined;
  if (text.includes("@")) return "It holds a user.";
  if (/:\d*$/.test(text)) return "It ends with a port, or with the colon before one.";
  if (/[[\]]/.test(text)) return "It holds a bracket, which is allowed only in a range.";
  if (text.length > MAX_LENGTH) return `It is longer than ${MAX_LENGTH} characters.`;
  return wordProblem(text, /['`"$\\;&<>|(){}, ]/);
}

/** A node's name is any host but those that `--limit` or Pulumi would read as something else. */
export function whyNotNodeName(text: string): string | undefined {
  if (isIP(text) === 6) return "It is an IPv6 address.";
  if (/[*?]/.test(text)) return "It holds `*` or `?`, which --limit takes for a wildcard.";
  if (/::|\//.test(text))
    return "It holds `::` or `/`, which separate the parts of a Pulumi resource's name.";
  if (text.startsWith("__")) return "It starts with `__`, which Pulumi keeps for its own keys.";
  return whyNotHost(text);
}

/** The name of a node that is given only as a host. It is the host itself wherever that can be a name. */
export function nodeNameFor(host: string): string {
  if (isIP(host) === 6) return `ip6-${host.replace(/\W/g, "-")}`;
  return host.replace(/[*?/]|:(?=:)|^_(?=_)/g, (it) => `%${it.charCodeAt(0).toString(16).toUpperCase()}`);
}
