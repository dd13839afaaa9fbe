// cuDNN and OpenBLAS.
import type { AvailableVersions, Requirements } from "../../catalog/requirements";
import { resolve, tryResolve } from "../../catalog/resolve";
import { compareVersions, matchesVersion } from "../../catalog/version";
import type { Pin } from "../../model/pins";
import { NodeRefusal } from "../../model/refusal";
import { openblasGit, type OpenblasSetting } from "../../model/settings";
import { pinOfSource, type SourceSetting } from "../../model/source";
import type { Cudnn, Openblas } from "../../model/stack";
import type { NodeContext } from "../../plan/resolve/node-context";
import { pinSource, sourceWish } from "../build/resolve-source";
import { distributionOpenblas, repositoryCudnn } from "../cuda/apt";

/** `wish` has its toolkit settled. */
export async function pinCudnn(
  context: NodeContext,
  wish: Requirements,
  cudaVersion: string,
): Promise<Cudnn | undefined> {
  const { book, target, settings } = context;
  const { cudnn, framework } = settings;
  if (cudnn.from === "none") return undefined;
  if (cudnn.from === "archive") {
    const { from, version, sha256, location } = cudnn;
    book.use(target, "cudnn", `${version} (archive)`, { from, version, sha256 });
    return { from, version, sha256, location };
  }

  const name = `${cudnn.version} for CUDA ${cudaVersion.split(".")[0]}${framework ? ` and ${framework}` : ""}`;
  const offering = (builds: AvailableVersions["cudnn"]): Requirements => ({
    ...wish,
    offer: { ...wish.offer, cudnn: builds },
  });
  const fresh = async (): Promise<Pin<"cudnn">> => {
    const offered = repositoryCudnn(await context.index("repository"));
    const found = resolve(offering(offered));
    const chosen = offered.find((it) => it.version === found.cudnn && it.cuda === found.cudnnCuda);
    if (!chosen) return { from: "none" };
    return { from: "repository", version: chosen.version, cuda: chosen.cuda, packages: chosen.packages() };
  };
  const locked = book
    .pins(target, "cudnn", name)
    .find((pin) => pin.from !== "repository" || tryResolve(offering([pin]))?.cudnn === pin.version);
  const pin = book.use(target, "cudnn", name, locked ?? (await fresh()));
  if (pin.from === "repository") return pin;
  context.warnings.push(
    "No cuDNN in the repository fits this node, so it gets none. Name an archive, or set `cudnn: none`.",
  );
  return undefined;
}

async function openblasFromDistribution(context: NodeContext, wished: string): Promise<Openblas> {
  const { book, target } = context;
  const name = `${wished} (distribution)`;
  let [pin] = book.platformPins(target, "openblas", name).filter((it) => it.from === "distribution");
  if (!pin) {
    const offered = distributionOpenblas(await context.index("distribution"));
    const chosen = offered.find(({ version }) => matchesVersion(version, wished));
    if (!chosen) {
      const has = offered
        .map(({ version }) => version)
        .sort(compareVersions)
        .at(-1);
      throw new NodeRefusal(
        "openblas",
        has
          ? `The distribution has OpenBLAS ${has}, not ${wished}.`
          : "The node's package sources have no libopenblas-dev.",
        "Set `openblas:` to a release, such as 0.3.29, to build it from source, or to `none`.",
      );
    }
    pin = { from: "distribution", version: chosen.version, packages: chosen.packages() };
  }
  book.use(target, "openblas", name, pin);
  return pin;
}

async function openblasFromSource(
  context: NodeContext,
  { version, source: given, options, packages }: Extract<OpenblasSetting, { from: "source" }>,
): Promise<Openblas> {
  const { book, target } = context;
  const wished: SourceSetting = given ?? { kind: "git", url: openblasGit, ref: `v${version}` };
  const name = `${version} ${sourceWish(wished)}`;
  const locked = book.platformPins(target, "openblas", name).find((it) => it.from === "source");
  const source = await pinSource(context, "openblas", wished, locked?.source);
  book.use(target, "openblas", name, { from: "source", version, source: pinOfSource(source) });
  return { from: "source", version, source, options, packages };
}

export async function pinOpenblas(context: NodeContext): Promise<Openblas | undefined> {
  const { openblas } = context.settings;
  if (openblas.from === "none") return undefined;
  return openblas.from === "source"
    ? openblasFromSource(context, openblas)
    : openblasFromDistribution(context, openblas.version);
}
