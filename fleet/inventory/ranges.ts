import { explain, FleetError, quoted } from "../../input/problems";
import { MAX_NODES } from "../ranges";

/** `[01:08]`, `[1:9:2]`, `[:3]` or `[a:f]`. */
const range = /\[(?:(\d{0,9}):(\d{1,9})|([a-z]):([a-z]))(?::(\d{1,9}))?\]/i;

/** In Ansible's order. */
const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

function items(pattern: string, [, first, last, from, to, stride = "1"]: RegExpExecArray): string[] {
  const [start, end] =
    from && to ? [letters.indexOf(from), letters.indexOf(to)] : [Number(first), Number(last)];
  const count = Math.floor((end - start) / Number(stride)) + 1;
  if (!(count >= 1 && count <= MAX_NODES)) throw badRange(pattern);
  return Array.from({ length: count }, (_, index) => start + index * Number(stride)).map((it) =>
    first === undefined
      ? letters.charAt(it)
      : String(it).padStart(first.startsWith("0") ? first.length : 0, "0"),
  );
}

function badRange(pattern: string): FleetError {
  const cause = `${quoted(pattern)} stands for no host, or for more than ${MAX_NODES}.`;
  return new FleetError(explain(cause, "Check the ends of the range, as in gpu[01:08]."));
}

/** Each pattern that one with Ansible's ranges stands for. Other brackets are left as they are. */
export function ansibleRanges(pattern: string): string[] {
  let heads = [""];
  let rest = pattern;
  for (let found = range.exec(rest); found; found = range.exec(rest)) {
    const before = rest.slice(0, found.index);
    const endings = items(pattern, found);
    if (heads.length * endings.length > MAX_NODES) throw badRange(pattern);
    heads = heads.flatMap((head) => endings.map((it) => head + before + it));
    rest = rest.slice(found.index + found[0].length);
  }
  return heads.map((head) => head + rest);
}
