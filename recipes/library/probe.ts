import type { GenerationLibraries } from "../../model/facts/generations";
import type { TaggedLines } from "../../system/tagged-lines";

/** Undefined where it has no library. */
export function readGenerationLibraries(lines: TaggedLines, id: string): GenerationLibraries | undefined {
  const own = (tag: string): string[] => lines.all(tag).filter((it) => it.includes(`/generations/${id}/`));
  const versions: GenerationLibraries["versions"] = {};
  for (const line of own("generation-library")) {
    const [, name, version] = /^(\S+) .*\.so\.(\d+\.\d+\.\d+)$/.exec(line) ?? [];
    if (name && version) (versions[name] ??= []).push(version);
  }
  const [cudnnHeader] = own("generation-header").flatMap((it) => /^cudnn\t([\d.]+)\t/.exec(it)?.[1] ?? []);
  return cudnnHeader || Object.keys(versions).length > 0 ? { cudnnHeader, versions } : undefined;
}
