// Node names, folded into ranges.
import { spans } from "../../fleet/ranges";
import { groupedBy } from "../../system/grouped";
import { oneLine } from "./text";

interface Numbered {
  before: string;
  digits: string;
  after: string;
}

function rangesOf(numbers: string[]): string {
  return spans(numbers.toSorted((a, b) => a.length - b.length || Number(a) - Number(b)));
}

/** Each way to read a name as text, a number and text. The last number comes first. */
function readings(name: string): Numbered[] {
  return [...name.matchAll(/(?<!\d)\d{1,9}(?!\d)/g)].reverse().map(({ 0: digits, index }) => ({
    before: name.slice(0, index),
    digits,
    after: name.slice(index + digits.length),
  }));
}

const shapeOf = ({ before, after }: Numbered): string => `${before}\n${after}`;

/** Such as `gpu[01-03,07], login`, in the order in which the names first come. */
export function foldedNames(names: string[]): string {
  const all = [...new Set(names)]
    .map((it) => oneLine(it, 255))
    .map((name) => ({ name, ways: readings(name) }));
  const sharing = new Map<string, number>();
  for (const shape of all.flatMap((it) => it.ways.map(shapeOf)))
    sharing.set(shape, (sharing.get(shape) ?? 0) + 1);
  const shared = (way: Numbered): number => sharing.get(shapeOf(way)) ?? 0;
  // In `gpu07.rack2` the number that counts is the one that most names differ by.
  const read = all.map(({ name, ways }) => ({ name, way: ways.sort((a, b) => shared(b) - shared(a))[0] }));
  return groupedBy(read, ({ name, way }) => (way ? shapeOf(way) : name))
    .map((group) => {
      const [{ name, way }] = group;
      if (!way || group.length === 1) return name;
      return `${way.before}[${rangesOf(group.flatMap((it) => it.way?.digits ?? []))}]${way.after}`;
    })
    .join(", ");
}
