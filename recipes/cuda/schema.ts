import * as z from "zod";
import { checkExact, checkForm } from "../../input/forms";
import {
  exactVersion,
  location,
  mapping,
  oneOf,
  reject,
  sha256,
  textThat,
  versionConstraint,
} from "../../input/values";
import { dottedVersion, pinnedPackage, pinnedPackages } from "../../model/packages";
import { checksum, type Location, type PinnedFile } from "../../model/source";

/** `hostCompiler` is the gcc for nvcc, such as `11`, where the system's default is too new for it. */
const toolkit = z.strictObject({ version: dottedVersion, hostCompiler: dottedVersion.optional() });

export const cudaPin = z.discriminatedUnion("from", [
  toolkit.extend({
    from: z.enum(["repository", "distribution"]),
    packages: pinnedPackages,
    /** Holds NVIDIA's deviceQuery. It depends on a driver, so it is never installed. */
    demoSuite: pinnedPackage.optional(),
  }),
  toolkit.extend({ from: z.literal("installed"), path: z.string().startsWith("/"), nvcc: dottedVersion }),
  toolkit.extend({ from: z.literal("runfile"), sha256: checksum }),
]);

/** Each `version` is text as typed: a version or its start, a semver range, or `auto`. */
export type CudaSetting =
  /** A driver and no toolkit. */
  | { from: "none"; version: "none" }
  | { from: "repository" | "distribution"; version: string }
  /** A toolkit that is on the node already. `path` picks one of several. */
  | { from: "installed"; version: string; path?: string }
  | { from: "runfile"; version: string; location: Location; sha256: string };

/** Where the probe must look for an unmanaged toolkit, beside the usual places. */
export function toolkitPaths({ cuda }: { cuda: CudaSetting }): string[] {
  return cuda.from === "installed" && cuda.path ? [cuda.path] : [];
}

export type Toolkit =
  | Exclude<z.infer<typeof cudaPin>, { from: "runfile" }>
  | (Extract<z.infer<typeof cudaPin>, { from: "runfile" }> & PinnedFile);

export function cudaKey(baseDir: string): z.ZodType<CudaSetting> {
  const map = mapping({
    version: versionConstraint("12.8"),
    from: oneOf("repository", "distribution", "installed").describe("Default: repository."),
    path: textThat((it) => /^\/\P{Cc}*$/u.test(it), "a full path on the node", "Start it with /.").describe(
      "With from: installed, the toolkit's folder on the node.",
    ),
    runfile: location(baseDir).describe("NVIDIA's .run installer: a URL or a path."),
    sha256: sha256.describe("The runfile's checksum."),
  }).partial();
  return z
    .union([versionConstraint("12.8", ["distribution", "installed", "none"]), map])
    .transform((it, context): CudaSetting => {
      if (it === "none") return { from: it, version: it };
      if (it === "distribution" || it === "installed") return { from: it, version: "auto" };
      if (typeof it === "string") return { from: "repository", version: it };
      if (it.runfile !== undefined) {
        if (!checkForm(context, it, "A runfile", ["version", "runfile", "sha256"])) return z.NEVER;
        checkExact(context, exactVersion("10.2"), it.version);
        return { from: "runfile", version: it.version, location: it.runfile, sha256: it.sha256 };
      }
      const { from = "repository", version = "auto", path, sha256 } = it;
      if (sha256)
        reject(context, "It is the checksum of a runfile.", "Add `runfile`, or remove it.", "sha256");
      if (path === undefined) return { from, version };
      if (from === "installed") return { from, version, path };
      return reject(
        context,
        "It selects a toolkit that is already installed.",
        "Add `from: installed`, or remove it.",
        "path",
      );
    });
}
