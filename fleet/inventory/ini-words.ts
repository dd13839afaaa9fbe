// The words and values of an INI inventory. Ansible splits a line as a shell does, and reads each value as Python does.

/** A backslash before a letter stays, as in `LAB\ann`. Ansible would drop it, which nobody means. */
const word = /(?:"(?:[^"\\]|\\.)*"|'[^']*'|\\[^\p{L}\d_]|\[[^[\]]*\]|\{\{[^{}]*\}\}|[^\s#])+|#.*/gu;

function unquoted(text: string): string {
  return text.replace(
    /"((?:[^"\\]|\\.)*)"|'([^']*)'|\\([^\p{L}\d_])/gu,
    (_, double?: string, single?: string, escaped?: string) =>
      double?.replace(/\\(["\\])/g, "$1") ?? single ?? escaped ?? "",
  );
}

/** The words up to a comment. A range such as `gpu[1, 3]` and a `{{ template }}` stay whole. */
export function words(line: string): string[] {
  return (line.match(word) ?? []).filter((it) => !it.startsWith("#")).map(unquoted);
}

/** Python's strings and `None` are read. Any other value stays the text that it is. */
export function pythonValue(text: string): string | null {
  if (text === "None") return null;
  const [, double, single] = /^(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*(?:#.*)?$/.exec(text) ?? [];
  return (double ?? single)?.replace(/\\(["'\\])/g, "$1") ?? text;
}
