/** The text as one word of POSIX sh, whatever it holds. */
export function quote(text: string): string {
  if (text.includes("\0")) throw new Error("A NUL character cannot be passed to a shell.");
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
