import { defaultGcc } from "../../catalog/os";
import { acceptsGcc } from "../../catalog/toolkits";
import { NodeRefusal } from "../../model/refusal";
import { lookupsFor } from "../lookups";
import type { ResolveContext } from "../resolve-context";

/** Whether a gcc, by default the node's own, is newer than the limit. */
export function isTooNew(
  { facts }: ResolveContext,
  limit: string,
  gcc = facts.gcc ?? defaultGcc(facts.os),
): boolean {
  return gcc !== undefined && !acceptsGcc(limit, gcc);
}

/** The newest g++ within the limit that the node has or can get. `who` needs it, and `field` asks for that. */
export async function olderCompiler(
  context: ResolveContext,
  limit: string,
  field: string,
  who: string,
  locked?: string,
): Promise<string> {
  if (locked !== undefined && acceptsGcc(limit, locked)) return locked;
  const pick = (names: Iterable<string>): string | undefined =>
    lookupsFor(context.facts)
      .distributionCompilers(names)
      .find((it) => acceptsGcc(limit, it));
  const found =
    pick(Object.keys(context.facts.packages)) ?? pick((await context.index("distribution")).keys());
  if (found !== undefined) return found;
  throw new NodeRefusal(
    field,
    `${who} needs gcc ${limit} or older, and the node's package sources have none.`,
    `Add a source that has g++-${limit} or older, or choose a newer CUDA.`,
  );
}
