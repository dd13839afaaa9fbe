// The files of an apt repository, as a mirror reads them.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import type { DownloadSource } from "./download-source";

/** An index changes while its name stays the same. */
export function isIndex(path: string): boolean {
  return /\/(InRelease|Release(\.gpg)?|Packages(\.\w+)?)$/.test(path);
}

export function isRelease(path: string): boolean {
  return /\/(InRelease|Release(\.gpg)?)$/.test(path);
}

export function isPackage(path: string): boolean {
  return path.endsWith(".deb");
}

/** The indexes that a Release file lists, by their paths from its folder. */
export function indexesIn(release: string): { path: string; sha256: string }[] {
  return [...release.matchAll(/^ ([0-9a-f]{64}) +\d+ (\S+)$/gm)].map(([, sha256 = "", path = ""]) => ({
    path,
    sha256,
  }));
}

/** No signature is checked here. The lock has the packages' checksums, and the node's apt verifies the index. */
export async function locatePackages(
  url: string,
  downloads: DownloadSource,
): Promise<Map<string, string> | string> {
  for (const name of ["InRelease", "Release", "Release.gpg"]) await downloads.find({ url: `${url}/${name}` });
  const [packed, plain] = [`${url}/Packages.gz`, `${url}/Packages`];
  const first = await downloads.find({ url: packed });
  const answer = first.file === undefined ? await downloads.find({ url: plain }) : first;
  if (answer.file === undefined) return answer.reason;
  const bytes = readFileSync(answer.file);
  let text: string;
  try {
    text = (answer === first ? gunzipSync(bytes) : bytes).toString();
  } catch {
    return `${packed} is not a package index.`;
  }
  const field = (stanza: string, name: string): string =>
    new RegExp(`^${name}: (\\S+)`, "m").exec(stanza)?.[1] ?? "";
  return new Map(text.split("\n\n").map((it) => [field(it, "SHA256"), `${url}/${field(it, "Filename")}`]));
}
