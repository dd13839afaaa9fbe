// The group_vars and host_vars folders beside an inventory.
import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { readText } from "../text-file";
import { isMap, parseYaml } from "../yaml-file";
import type { Variables } from "./inventory";

/** Undefined also for a name that no file can have, such as one that is too long. */
function kindOf(file: string): "folder" | "file" | undefined {
  if (!existsSync(file)) return undefined;
  return statSync(file).isDirectory() ? "folder" : "file";
}

function filesFor(base: string): string[] {
  if (kindOf(base) !== "folder")
    return ["", ".yml", ".yaml", ".json"].map((ending) => base + ending).filter(kindOf);
  return readdirSync(base, { withFileTypes: true })
    .filter((it) => !it.isDirectory() && /^[^.]+(?<!~)(\.(ya?ml|json))?$/.test(it.name))
    .map(({ name }) => path.join(base, name))
    .sort();
}

function variablesIn(file: string): Variables {
  const text = readText(file, 10);
  if (text === undefined || text.startsWith("$ANSIBLE_VAULT")) return {};
  const { value } = parseYaml(text, file, { asTyped: true, anyTags: true });
  return isMap(value) ? value : {};
}

/** Gives the variables that a folder holds for a name. Each file is read once. */
export function variableFiles(folder: string): (name: string) => Variables {
  const read = new Map<string, Variables>();
  const exists = statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  return (name) => {
    // A name may hold `/`, and must not lead out of the folder.
    if (!exists || name.split("/").some((it) => /^\.{0,2}$/.test(it))) return {};
    const variables =
      read.get(name) ??
      Object.fromEntries(filesFor(path.join(folder, name)).flatMap((it) => Object.entries(variablesIn(it))));
    read.set(name, variables);
    return variables;
  };
}
