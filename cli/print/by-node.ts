// Text about nodes, by their names.
import { foldedNames } from "../../audit/report/names";
import { groupedBy } from "../../system/grouped";
import { shellWord } from "../../system/shell-word";

/** Each distinct text once, after the nodes that it is about: `gpu[01-08]: text`. */
export function byNode(texts: { name: string; text: string }[]): string[] {
  return groupedBy(texts, (it) => it.text).map(
    (group) => `${foldedNames(group.map((it) => it.name))}: ${group[0].text}`,
  );
}

/** Code that works on a node does not know the node's name, so its advice says `--limit NODE`. `data` is plain JSON. */
export function withNodeName<T extends object>(name: string, data: T): T {
  return JSON.parse(JSON.stringify(data), (_, value: unknown) =>
    typeof value === "string"
      ? value.replaceAll("--limit NODE ", () => `--limit ${shellWord(name)} `)
      : value,
  ) as T;
}
