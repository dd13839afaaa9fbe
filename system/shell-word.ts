/** A word for a command that a message suggests. It is in quotes only where a shell would change it. */
export function shellWord(text: string): string {
  return /^[\w%+,./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
