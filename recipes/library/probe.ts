import type { GenerationLibraries } from "../../model/facts/generations";
import type { TaggedLines } from "../../system/tagged-lines";

/** Undefined where it has neither library. */
export function readGenerationLibraries(lines: TaggedLines, id: string): GenerationLibraries | undefined {
  const own = (tag: string): string[] => lines.all(tag).filter((it) => it.includes(`/generations/${id}/`));
  const versions = (name: string): string[] =>
    own("generation-library").flatMap(
      (it) => new RegExp(`/lib${name}\\.so\\.(\\d+\\.\\d+\\.\\d+)$`).exec(it)?.[1] ?? [],
    );
  const [cudnnHeader] = own("generation-header").flatMap((it) => /^cudnn\t([\d.]+)\t/.exec(it)?.[1] ?? []);
  const [cudnn, nccl] = [versions("cudnn"), versions("nccl")];
  return cudnnHeader || cudnn.length + nccl.length > 0 ? { cudnnHeader, cudnn, nccl } : undefined;
}
