import type { PackageIndex } from "../../../model/package-index";
import { parsePackageIndex } from "../../../platform/apt/package-index";

export const checksum = "ab".repeat(32);

/** An index from lines such as `name 1.0-1: other (>= 2), third`. */
export function indexOf(...lines: string[]): PackageIndex {
  const stanzas = lines.map((line) => {
    const [head, depends = ""] = line.split(": ");
    const [name, version, source = name] = head.split(" ");
    return `Package: ${name}\nSource: ${source}\nVersion: ${version}\nDepends: ${depends}\nSHA256: ${checksum}\n`;
  });
  return parsePackageIndex(stanzas.join("\n"));
}

export const listed = (packages: { name: string; version: string }[]): string[] =>
  packages.map(({ name, version }) => `${name}=${version}`);
