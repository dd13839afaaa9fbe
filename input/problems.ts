import { distance } from "fastest-levenshtein";

/** The keys and list indexes that lead to a value. */
export type Path = readonly PropertyKey[];

export interface Problem {
  path: Path;
  /** The cause, and on a second line the fix. */
  message: string;
}

const MAX_SHOWN = 30;

export function explain(cause: string, fix: string): string {
  return `${cause}\n  ${fix}`;
}

/**
 * Quotes a user's text, shortened and safe for a terminal. An invisible character, such as a no-break space, is
 * escaped.
 */
export function quoted(text: string): string {
  const short = text.length > 60 ? `${text.slice(0, 60)}...` : text;
  const escaped = short.replace(/(?! )[\p{C}\p{Z}]/gu, (it) => `\\u{${it.codePointAt(0)?.toString(16)}}`);
  return `\`${escaped.replace(/\/\/[^/]*@/, "//***@")}\``;
}

/** "Did you mean…? ", or nothing when no choice is near. */
export function didYouMean(typed: string, choices: readonly string[]): string {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, "");
  const [nearest] = choices
    .map((choice) => ({ choice, edits: distance(plain(typed).slice(0, 200), plain(choice)) }))
    .filter(({ choice, edits }) => edits <= (choice.length < 4 ? 1 : 2))
    .sort((a, b) => a.edits - b.edits);
  return nearest ? `Did you mean \`${nearest.choice}\`? ` : "";
}

/** One error for all the problems, each of which starts with its source location. */
export function refuse(problems: readonly string[]): FleetError {
  const distinct = [...new Set(problems)];
  const more = distinct.length > MAX_SHOWN ? [`…and ${distinct.length - MAX_SHOWN} more problems.`] : [];
  return new FleetError([...distinct.slice(0, MAX_SHOWN), ...more, "  Nothing was changed."].join("\n"));
}

/** Bad input. Its message names the source location, the cause and the fix of each problem. */
export class FleetError extends Error {}
