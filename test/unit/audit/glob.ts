/** A pattern with `*` and `?`, against the whole text. It builds no regex, so it is a second opinion. */
export function matchesGlob(pattern: string, text: string): boolean {
  if (!pattern.includes("*") && !pattern.includes("?")) return pattern === text;
  let [at, of, star, resume] = [0, 0, -1, 0];
  while (of < text.length) {
    if (pattern[at] === "*") [star, resume] = [at++, of];
    else if (pattern[at] === "?" || pattern[at] === text[of]) [at, of] = [at + 1, of + 1];
    else if (star < 0) return false;
    else [at, of] = [star + 1, ++resume];
  }
  return /^\**$/.test(pattern.slice(at));
}
