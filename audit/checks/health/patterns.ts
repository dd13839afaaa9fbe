// Matches the patterns in a node's settings. They are untrusted text, so no match may take long.

/** One that is not valid, or could backtrack without end, matches nothing: it then counts as no protection. */
export function matchesRegex(pattern: string, text: string): boolean {
  const count = (kind: RegExp): number => pattern.match(kind)?.length ?? 0;
  if (/\)[*+{]/.test(pattern) || count(/[*+{]/g) > 3 || count(/[?(]/g) > 8) return false;
  try {
    return new RegExp(pattern).test(text.slice(0, 80));
  } catch {
    return false;
  }
}

/** A pattern with `*`, `?` and `[...]`, which apt, dnf and unattended-upgrades all give to fnmatch. */
export function matchesWildcards(pattern: string, text: string): boolean {
  const accepts = (part: string, letter: string): boolean =>
    part.length > 1 ? matchesRegex(part.replace(/^\[!/, "[^"), letter) : part === "?" || part === letter;
  const positions = [...Array(text.length + 1).keys()];
  // The positions in the text where the pattern so far can end, in order.
  let ends = [0];
  for (const part of pattern.match(/\[[^[\]]+\]|./gs) ?? []) {
    ends =
      part === "*"
        ? positions.slice(ends[0] ?? positions.length)
        : ends.filter((at) => at < text.length && accepts(part, text.charAt(at))).map((at) => at + 1);
  }
  return ends.includes(text.length);
}
