// The group_vars and host_vars folders beside an inventory.
import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { readText } from "../../input/text-file";
import { isMap } from "../../model/typed";
import { parseYaml } from "../yaml/file";
import type { Variables } from "./inventory";
import { isEncrypted } from "./needs-ansible";

const endings = ["", ".yml", ".yaml", ".json"];

export function isFolder(file: string): boolean {
  return existsSync(file) && statSync(file).isDirectory();
}

function filesIn(entry: string): string[] {
  if (!isFolder(entry)) return [entry];
  return readdirSync(entry)
    .filter((name) => !/^\.|~$/.test(name) && endings.includes(path.extname(name)))
    .sort()
    .map((name) => path.join(entry, name))
    .filter((it) => existsSync(it) && !(path.extname(it) && isFolder(it)))
    .flatMap(filesIn);
}

/** Ansible takes only the first of `NAME`, `NAME.yml` and so on. */
function filesFor(base: string): string[] {
  const found = endings.map((ending) => base + ending).find((it) => existsSync(it));
  return found === undefined ? [] : filesIn(found);
}

/** Gives the variables that a folder holds for a name. Each file is read once. */
export function variableFiles(
  folder: string,
  onEncrypted: (file: string) => void,
): (name: string) => Variables {
  const read = new Map<string, Variables>();
  const exists = isFolder(folder);
  const entriesIn = (file: string): [string, unknown][] => {
    const text = readText(file, 10) ?? "";
    if (isEncrypted(text)) {
      onEncrypted(file);
      return [];
    }
    const { value } = parseYaml(text, file, { asTyped: true, forAnsible: true });
    return isMap(value) ? Object.entries(value) : [];
  };
  return (name) => {
    // A host may hold `/`, and must not lead out of the folder.
    if (!exists || name.split("/").some((it) => /^\.{0,2}$/.test(it))) return {};
    const variables =
      read.get(name) ?? Object.fromEntries(filesFor(path.join(folder, name)).flatMap(entriesIn));
    read.set(name, variables);
    return variables;
  };
}
