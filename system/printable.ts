import { plain } from "./plain";

/** The end of what a node said, on one line, with nothing in it that could steer a terminal. */
export function printable(text: string): string {
  return plain(text.slice(-4000).replace(/\s/g, " "))
    .replace(/\p{C}/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(-400);
}
