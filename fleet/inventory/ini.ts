// Ansible's INI inventory. A plain list of hosts is one with no sections.
import { explain, refuse } from "../../input/problems";
import { pythonValue, words } from "./ini-words";
import { Inventory, type Variables } from "./inventory";

const MAX_LINE = 100_000;

function assignment(text: string): [string, string | null] {
  const equals = text.indexOf("=");
  return [text.slice(0, equals).trim(), pythonValue(text.slice(equals + 1).trim())];
}

function hostLine(line: string, location: string): { patterns: string[]; variables: Variables } {
  const all = words(line);
  const hosts = all.filter((it) => !it.includes("="));
  if (all[0]?.includes("=") || hosts.slice(0, -1).some((it) => !/[,;]$/.test(it))) {
    // The line is not quoted, since it may hold a password.
    const fix = "Write one host on each line, then any `name=value`. A comment starts with #.";
    throw refuse([explain(`${location}  This line is not a host.`, fix)]);
  }
  return {
    patterns: hosts.flatMap((it) => it.match(/(?:\[[^[\]]*\]|[^,;])+/g) ?? []),
    variables: Object.fromEntries(all.filter((it) => it.includes("=")).map(assignment)),
  };
}

export function readIni(text: string, name: string): Inventory {
  const inventory = new Inventory();
  let section = { group: "ungrouped", kind: "hosts" };
  for (const [index, typed] of text.split(/\r\n?|\n/).entries()) {
    const [line, location] = [typed.trim(), `${name}:${index + 1}`];
    if (line === "" || /^[#;]/.test(line)) continue;
    if (line.length > MAX_LINE)
      throw refuse([explain(`${location}  This line is too long.`, "Check the path.")]);
    const [, group, kind = "hosts"] =
      /^\[([^:\]\s]+)(?::(vars|children|hosts))?\]\s*(?:[#;].*)?$/.exec(line) ?? [];
    if (group !== undefined) section = { group, kind };
    else if (section.kind === "children") inventory.group(words(line)[0] ?? "").parents.add(section.group);
    else if (section.kind === "hosts") {
      const { patterns, variables } = hostLine(line, location);
      for (const pattern of patterns) inventory.add(pattern, section.group, variables, location);
    } else if (line.includes("=")) {
      const [key, value] = assignment(/=\s*["']/.test(line) ? line : line.replace(/\s#.*/, ""));
      const it = inventory.group(section.group);
      it.variables = { ...it.variables, [key]: value };
    } else throw refuse([explain(`${location}  This line sets no variable.`, "Write `name=value`.")]);
  }
  return inventory;
}
