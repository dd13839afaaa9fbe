/** A script's output in which each line is a tag, a space and a value. */
export class TaggedLines {
  private readonly values = new Map<string, string[]>();

  constructor(text: string) {
    for (const line of text.split("\n")) {
      const [tag, value] = firstWord(line);
      const known = this.values.get(tag);
      if (known) known.push(value);
      else this.values.set(tag, [value]);
    }
  }

  static of(output: string | TaggedLines): TaggedLines {
    return typeof output === "string" ? new TaggedLines(output) : output;
  }

  all(tag: string): string[] {
    return this.values.get(tag) ?? [];
  }

  first(tag: string): string | undefined {
    return this.all(tag)[0];
  }

  words(tag: string): string[][] {
    return this.all(tag).map((value) => value.split(" "));
  }

  /** The values of a tag, by their first word. */
  byFirstWord(tag: string): TaggedLines {
    return new TaggedLines(this.all(tag).join("\n"));
  }
}

/** The text before the first space, and all that follows it. */
export function firstWord(text: string): [string, string] {
  const space = text.indexOf(" ");
  return space < 0 ? [text, ""] : [text.slice(0, space), text.slice(space + 1)];
}

/** A record whose keys are a node's text. It has no prototype, so `constructor` is a key like any other. */
export function recordOf<Value>(entries: Iterable<readonly [string, Value]>): Record<string, Value> {
  return Object.setPrototypeOf(Object.fromEntries(entries), null) as Record<string, Value>;
}

/** The last value that `NAME=value` lines give a name, as pam_env and os-release read them. */
export function assigned(lines: string[], name: string): string | undefined {
  const assignment = new RegExp(`^\\s*(?:export )?${name}=(.*)$`);
  const values = lines.flatMap((line) => assignment.exec(line)?.[1] ?? []);
  return values
    .at(-1)
    ?.replace(/#.*/, "")
    .trim()
    .replace(/^(["'])(.*)\1$/, "$2");
}
