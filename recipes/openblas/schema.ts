import * as z from "zod";
import { checkExact, checkForm } from "../../input/forms";
import { buildPackages, sourceKeys, sourceOf } from "../../input/source";
import { exactVersion, line, mapping, oneOf, reject, textThat, versionConstraint } from "../../input/values";
import { dottedVersion, type PinnedPackage, pinnedPackages } from "../../model/packages";
import { type PinnedSource, sourceInManifest, sourcePin, type SourceSetting } from "../../model/source";

export const openblasPin = z.discriminatedUnion("from", [
  z.strictObject({ from: z.literal("distribution"), version: dottedVersion, packages: pinnedPackages }),
  z.strictObject({ from: z.literal("source"), version: dottedVersion, source: sourcePin }),
]);

export type OpenblasSetting =
  | { from: "none" }
  | { from: "distribution"; version: string }
  | {
      from: "source";
      /** Exact. */
      version: string;
      /** Default: the version's tag in OpenBLAS's own git repository. */
      source?: SourceSetting;
      /** Variables for make, such as `TARGET`. */
      options: Record<string, string>;
      /** More of the distribution's packages that the build needs. */
      packages: string[];
    };

export const openblasGit = "https://github.com/OpenMathLib/OpenBLAS.git";

export type Openblas =
  | { from: "distribution"; version: string; packages: PinnedPackage[] }
  | {
      from: "source";
      version: string;
      source: PinnedSource;
      options: Record<string, string>;
      packages: string[];
    };

const makeVariable = z.string().regex(/^[A-Za-z_]\w*$/, "Name a variable of make's, such as TARGET.");

export function openblasKey(baseDir: string): z.ZodType<OpenblasSetting> {
  const release = /^\d+\.\d+\.\d+$/;
  const word = textThat(
    (it) => release.test(it),
    "an OpenBLAS release",
    "Write distribution, none, or a release to build from source, such as 0.3.29.",
    ["distribution", "none"],
  );
  const map = mapping({
    version: versionConstraint("0.3.29"),
    from: oneOf("distribution").describe("Leave it out to build from source."),
    ...sourceKeys(baseDir),
    options: z.record(makeVariable, line).describe("Variables for make, such as TARGET."),
    packages: buildPackages,
  }).partial();
  return z.union([word, map]).transform((it, context): OpenblasSetting => {
    if (it === "none") return { from: "none" };
    if (it === "distribution") return { from: it, version: "auto" };
    if (typeof it === "string") return { from: "source", version: it, options: {}, packages: [] };
    if (it.from) {
      checkForm(context, it, "The distribution's package", ["from"], ["version"]);
      return { from: it.from, version: it.version ?? "auto" };
    }
    const { version = "", options = {}, packages = [] } = it;
    const built = { from: "source", version, options, packages } as const;
    if (version) checkExact(context, exactVersion("0.3.29", release), version);
    else reject(context, "A build from source needs `version`.", "Give the release, such as 0.3.29.");
    const source = sourceOf(context, it, { git: openblasGit, ref: `v${version}` });
    return source ? { ...built, source } : built;
  });
}

export const openblasInManifest = z
  .union([
    openblasPin,
    z.object({ from: z.literal("source"), version: z.string(), source: sourceInManifest }),
  ])
  .optional();
