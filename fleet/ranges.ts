import { explain, FleetError, quoted } from "../input/problems";

export const MAX_NODES = 10_000;

function badRange(pattern: string, cause: string, fix: string): FleetError {
  return new FleetError(explain(`${quoted(pattern)} ${cause}.`, fix));
}

function tooMany(pattern: string): FleetError {
  return badRange(pattern, `stands for more than ${MAX_NODES} names`, "Check the ends of the range.");
}

function unreadable(pattern: string): FleetError {
  return badRange(pattern, "has a range that cannot be read", "Write it as gpu[01-08] or gpu[1-3,7].");
}

function numbers(pattern: string, span: string): string[] {
  const match = /^(\d{1,15})(?:-(\d{1,15}))?$/.exec(span.trim());
  if (!match) throw unreadable(pattern);
  const [, first = "", last = first] = match;
  const count = Number(last) - Number(first) + 1;
  if (count < 1) throw badRange(pattern, "counts backwards", `Write ${last}-${first}.`);
  if (count > MAX_NODES) throw tooMany(pattern);
  if (/^0\d/.test(last) && last.length !== first.length) {
    throw badRange(pattern, "pads its ends differently", "Write both ends with as many digits: [01-08].");
  }
  return Array.from({ length: count }, (_, i) => String(Number(first) + i).padStart(first.length, "0"));
}

/** Each name that a pattern stands for, in Slurm's notation: `gpu[01-03,07]`, `rack[1-2]n[1-4]`. */
export function expandRanges(pattern: string): string[] {
  let names = [""];
  for (const [index, piece] of pattern.split(/\[([^[\]]*)\]/).entries()) {
    if (/[[\]]/.test(piece)) throw unreadable(pattern);
    const endings: string[] = index % 2 ? [] : [piece];
    for (const span of index % 2 ? piece.split(",") : []) {
      endings.push(...numbers(pattern, span));
      if (names.length * endings.length > MAX_NODES) throw tooMany(pattern);
    }
    names = names.flatMap((name) => endings.map((ending) => name + ending));
  }
  return names;
}

/** Such as `01-03,07`. `9` runs on to `10`, and `09` too, but `1` not to `02`. */
export function spans(numerals: string[]): string {
  const found: [first: string, last: string][] = [];
  for (const numeral of numerals) {
    const span = found.at(-1);
    if (span && String(Number(span[1]) + 1).padStart(span[0].length, "0") === numeral) span[1] = numeral;
    else found.push([numeral, numeral]);
  }
  return found.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/** The pattern that stands for these names in this order. Undefined unless they differ in just one number. */
export function rangeOf(names: string[]): string | undefined {
  const split = names.map((name) => name.split(/(\d+)/));
  const [first = []] = split;
  if (split.some((it) => it.length !== first.length)) return undefined;
  const varying = [...first.keys()].filter((index) => split.some((it) => it[index] !== first[index]));
  const [index] = varying;
  if (index === undefined) return names.length === 1 ? names[0] : undefined;
  const numerals = split.map((it) => it[index] ?? "");
  if (varying.length > 1 || !numerals.every((it) => /^\d{1,15}$/.test(it))) return undefined;
  return first.with(index, `[${spans(numerals)}]`).join("");
}
