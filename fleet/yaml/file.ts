// Reads a YAML file so that every error about it can name a line.
import * as yaml from "yaml";
import { explain, type FleetError, type Path, type Problem, quoted, refuse } from "../../input/problems";
import { shownName } from "../../input/text-file";
import { MAX_DEPTH, parseDocument } from "./document";

const MAX_ALIASES = 20_000;

export interface YamlFile {
  value: unknown;
  /** Such as `fleet.yaml:14`: the line of the key, or of the nearest key above it that exists. */
  location(path: Path): string;
  /** The error for these problems, in the order of their lines. */
  refuse(problems: Problem[]): FleetError;
}

export interface YamlOptions {
  /** Every scalar but null stays the text that was typed, so that 12.10 is not 12.1. */
  asTyped: boolean;
  /** As Ansible reads: tags such as `!vault` are passed over, and the later of two equal keys counts. */
  forAnsible?: boolean;
}

function syntaxProblem(error: yaml.YAMLError, line: string): string {
  if (error.code === "RESOURCE_EXHAUSTION")
    return explain(`It is nested more than ${MAX_DEPTH} deep.`, "Check its brackets and indentation.");
  if (/^ *\t/.test(line)) return explain("This line is indented with a tab.", "Indent with spaces.");
  if (/(?! )\p{Zs}/u.test(line)) {
    return explain("This line has a no-break space, as pasted text often does.", "Type its spaces again.");
  }
  if (error.code === "MULTIPLE_DOCS") {
    return explain("A second YAML document starts here.", "Remove the `---` and join the two.");
  }
  if (/:\s+[>*][^\n]*[\d.]/.test(line)) {
    return explain(
      "The first character of this value has a special meaning in YAML.",
      'Quote it: cuda: ">=12.4 <13".',
    );
  }
  // The library's message may quote the file, which may hold a secret.
  const cause = error.message.replace(/: .*/s, "").replace(/\p{C}/gu, "");
  return explain(
    `This is not valid YAML: ${cause}.`,
    "Check the indentation here and just above, put a space after each colon, and quote text that holds `: `.",
  );
}

function keyText(key: unknown): string {
  return yaml.isScalar(key) ? (key.source ?? String(key.value)) : "";
}

function offsetOf(node: unknown): number {
  return (yaml.isNode(node) ? node.range?.[0] : undefined) ?? 0;
}

export function parseYaml(source: string, file: string, { asTyped, forAnsible }: YamlOptions): YamlFile {
  const text = source.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const lines = new yaml.LineCounter();
  const lineOf = (offset: number): number => lines.linePos(offset).line || 1;
  const location = (offset: number): string => `${shownName(file)}:${lineOf(offset)}`;
  const refuseAt = (problems: (readonly [offset: number, message: string])[]): FleetError =>
    refuse(problems.sort(([a], [b]) => a - b).map(([offset, message]) => `${location(offset)}  ${message}`));

  const conflict = text.search(/^<{7}( |$)/m);
  if (conflict >= 0) {
    const where = `${shownName(file)}:${text.slice(0, conflict).split("\n").length}`;
    const fix = "Keep one side of each conflict, and delete the lines of <<<<<<<, ======= and >>>>>>>.";
    throw refuse([explain(`${where}  A merge conflict was left here.`, fix)]);
  }

  const document = parseDocument(text, lines, {
    merge: true,
    uniqueKeys: false,
    logLevel: "error",
    ...(asTyped && { schema: "failsafe", customTags: ["null"] }),
  });
  // A tag that means nothing is a warning to the library, which then drops part of the value.
  const tags = document.warnings.filter(
    (it) => !forAnsible && it.code === "TAG_RESOLVE_FAILED" && !/:str$/.test(it.message),
  );
  // Later syntax errors mostly follow from the first.
  const [error] = [...document.errors, ...tags];
  if (error) {
    const line = text.split("\n")[lineOf(error.pos[0]) - 1] ?? "";
    throw refuseAt([[error.pos[0], syntaxProblem(error, line)]]);
  }

  const problems: [number, string][] = [];
  const anchors = new Map<string, yaml.Node>();
  const targets = new Map<unknown, yaml.Node | undefined>();
  const pairs = new Map<yaml.YAMLMap, Map<string, yaml.Pair>>();
  yaml.visit(document, {
    Node(_, node) {
      if (node.anchor) anchors.set(node.anchor, node);
    },
    Alias(_, alias) {
      targets.set(alias, anchors.get(alias.source));
      if (anchors.has(alias.source)) return;
      const fix = "Quote text that starts with *, or set the anchor above with &.";
      problems.push([offsetOf(alias), explain("This alias has no anchor.", fix)]);
    },
    Map(_, map) {
      if (map.anchor) anchors.set(map.anchor, map);
      const seen = new Map<string, yaml.Pair>();
      pairs.set(map, seen);
      for (const pair of map.items) {
        const { key } = pair;
        const first = seen.get(keyText(key));
        if (!yaml.isScalar(key)) {
          problems.push([offsetOf(key), explain("This key is not plain text.", "Put it in quotes.")]);
        } else if (first === undefined || forAnsible) {
          seen.set(keyText(key), pair);
        } else {
          const cause = `${quoted(keyText(key))} is here twice: also on line ${lineOf(offsetOf(first.key))}.`;
          problems.push([offsetOf(key), explain(cause, "Join the two, or remove or rename one.")]);
        }
      }
    },
  });
  if (targets.size > MAX_ALIASES)
    problems.push([0, explain(`It has more than ${MAX_ALIASES} aliases.`, "Use `defaults` and `groups`.")]);
  if (problems.length > 0) throw refuseAt(problems);

  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch {
    const cause = "Its aliases expand too far or form a loop, or `<<` merges something that is not a map.";
    throw refuseAt([[offsetOf([...targets.keys()][0]), explain(cause, "Write the values out.")]]);
  }

  const resolved = (node: unknown): unknown => targets.get(node) ?? node;
  const child = (parent: unknown, step: PropertyKey): { key: unknown; value: unknown } | undefined => {
    const node = resolved(parent);
    if (yaml.isSeq(node)) return { key: node.items[Number(step)], value: node.items[Number(step)] };
    if (!yaml.isMap(node)) return undefined;
    const own = pairs.get(node)?.get(String(step));
    if (own) return own;
    const merged = pairs.get(node)?.get("<<")?.value;
    return (yaml.isSeq(merged) ? merged.items : [merged]).map((it) => child(it, step)).find(Boolean);
  };
  const offsetAt = (steps: Path): number => {
    let node: unknown = document.contents;
    let offset = offsetOf(node);
    for (const step of steps) {
      const found = child(node, step);
      if (!found?.key) break;
      offset = offsetOf(found.key);
      node = found.value;
    }
    return offset;
  };
  return {
    value,
    location: (steps) => location(offsetAt(steps)),
    refuse: (found) => refuseAt(found.map((problem) => [offsetAt(problem.path), problem.message])),
  };
}
