// Ansible's YAML inventory, the JSON that `ansible-inventory --list` prints, and a YAML or JSON list of hosts.
import { nodeNameFor } from "../../input/names";
import { explain, type Path } from "../../input/problems";
import { isMap } from "../../model/typed";
import { MAX_DEPTH } from "../yaml/document";
import { parseYaml } from "../yaml/file";
import { Inventory } from "./inventory";

const MAX_GROUPS = 100_000;

export function readYaml(text: string, file: string): Inventory {
  const source = parseYaml(text, file, { asTyped: true, forAnsible: true });
  const inventory = new Inventory();
  const wrong = (path: Path, cause: string): never => {
    const fix = "A group has `hosts:`, `children:` and `vars:`. A fleet file goes with --fleet.";
    throw source.refuse([{ path, message: explain(cause, fix) }]);
  };
  const map = (value: unknown, path: Path): Record<string, unknown> =>
    value === null || value === undefined ? {} : isMap(value) ? value : wrong(path, "This is not a map.");
  /** A map's entries, or a list's names with nothing beside them. */
  const members = (value: unknown, path: Path): [name: string, value: unknown, path: Path][] =>
    Array.isArray(value) || typeof value === "string"
      ? [value].flat().map((it: unknown, index) => {
          const inside = [...path, index];
          return typeof it === "string" ? [it, null, inside] : wrong(inside, "This is not a name.");
        })
      : Object.entries(map(value, path)).map(([name, it]) => [name, it, [...path, name]]);

  const { _meta: meta, ...top } = Array.isArray(source.value) ? { all: source.value } : map(source.value, []);
  let groups = 0;
  /** Depth first, since a host's variable that comes later in the file counts. */
  const readGroup = (name: string, value: unknown, path: Path): void => {
    if (++groups > MAX_GROUPS) wrong(path, `There are more than ${MAX_GROUPS} groups.`);
    if (path.length > 2 * MAX_DEPTH) wrong(path, `Its groups go more than ${MAX_DEPTH} deep.`);
    const group = inventory.group(name);
    for (const [key, part] of Object.entries(Array.isArray(value) ? { hosts: value } : map(value, path))) {
      const partPath = Array.isArray(value) ? path : [...path, key];
      if (key === "vars") group.variables = { ...group.variables, ...map(part, partPath) };
      else if (key === "hosts") {
        for (const [pattern, own, inside] of members(part, partPath))
          inventory.add(pattern, name, map(own, inside), source.location(inside));
      } else if (key === "children") {
        for (const child of members(part, partPath)) {
          inventory.group(child[0]).parents.add(name);
          readGroup(...child);
        }
      } else wrong(partPath, "This is not part of an Ansible inventory.");
    }
  };
  for (const group of members(top, [])) readGroup(...group);
  inventory.isListing = meta !== undefined;
  for (const [name, own, path] of members(map(meta, ["_meta"]).hostvars, ["_meta", "hostvars"])) {
    const host = inventory.hosts.get(nodeNameFor(name));
    if (host) host.variables = { ...host.variables, ...map(own, path) };
  }
  return inventory;
}
