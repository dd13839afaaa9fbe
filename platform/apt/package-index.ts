// An apt `Packages` file.
import type { IndexedPackage, PackageIndex, Relation } from "../../model/package-index";
import { groupsByKey } from "../../system/grouped";
import { compareDebian } from "./version";

function parseRelations(text = ""): Relation[][] {
  return text
    .split(",")
    .map((group) =>
      group.split("|").flatMap((alternative): Relation[] => {
        const match = /^\s*([a-z0-9][a-z0-9+.-]*)(?::\w+)?\s*(?:\(\s*(<<|<=|=|>=|>>)\s*([^\s)]+)\s*\))?/.exec(
          alternative,
        );
        if (!match?.[1]) return [];
        return [{ name: match[1], operator: match[2] as Relation["operator"], version: match[3] }];
      }),
    )
    .filter((group) => group.length > 0);
}

function parseStanza(stanza: string): IndexedPackage | undefined {
  const fields = new Map(
    [...stanza.replace(/\n[ \t]+/g, " ").matchAll(/^([\w-]+):[ \t]*(.*?)\s*$/gm)].map(([, key, value]) => [
      key,
      value,
    ]),
  );
  const [name = "", version = "", sha256 = ""] = ["Package", "Version", "SHA256"].map((key) =>
    fields.get(key),
  );
  // These become arguments of commands that run as root.
  const isSound =
    /^[a-z0-9][a-z0-9+.-]+$/.test(name) &&
    /^\d[A-Za-z0-9.+~:-]*$/.test(version) &&
    /^[0-9a-f]{64}$/.test(sha256);
  if (!isSound) return undefined;
  const number = (key: string): number => Math.max(0, Number.parseInt(fields.get(key) ?? "", 10) || 0);
  return {
    name,
    version,
    source: fields.get("Source")?.split(" ")[0] ?? name,
    depends: [...parseRelations(fields.get("Pre-Depends")), ...parseRelations(fields.get("Depends"))],
    provides: parseRelations(fields.get("Provides")).flatMap((group) => group.map((it) => it.name)),
    sha256,
    size: number("Size"),
    installedSize: number("Installed-Size") * 1024,
  };
}

export function parsePackageIndex(text: string): PackageIndex {
  const entries = text.split(/\n\n+/).flatMap((stanza) => parseStanza(stanza) ?? []);
  const index = groupsByKey(entries, (it) => it.name);
  // NVIDIA appends new stanzas, so their order says nothing.
  for (const versions of index.values()) versions.sort((a, b) => compareDebian(b.version, a.version));
  return index;
}

export function satisfies(actual: string, { operator, version }: Relation): boolean {
  if (operator === undefined || version === undefined) return true;
  const order = compareDebian(actual, version);
  return { "<<": order < 0, "<=": order <= 0, "=": order === 0, ">=": order >= 0, ">>": order > 0 }[operator];
}
