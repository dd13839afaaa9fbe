import * as z from "zod";
import { checkExact, checkForm } from "../../input/forms";
import { exactVersion, location, mapping, sha256, versionConstraint } from "../../input/values";
import { dottedVersion, pinnedPackages } from "../../model/packages";
import { checksum, type Location, type PinnedFile } from "../../model/source";

export const cudnnPin = z.discriminatedUnion("from", [
  z.strictObject({
    from: z.literal("repository"),
    version: dottedVersion,
    cuda: dottedVersion,
    packages: pinnedPackages,
  }),
  z.strictObject({ from: z.literal("archive"), version: dottedVersion, sha256: checksum }),
  /** What `auto` resolves to where no cuDNN fits. */
  z.strictObject({ from: z.literal("none") }),
]);

export type CudnnSetting =
  | { from: "none" }
  | { from: "repository"; version: string }
  | { from: "archive"; version: string; location: Location; sha256: string };

export type Cudnn =
  | Extract<z.infer<typeof cudnnPin>, { from: "repository" }>
  | ({ from: "archive"; version: string } & PinnedFile);

export function cudnnKey(baseDir: string): z.ZodType<CudnnSetting> {
  const map = mapping({
    version: versionConstraint("9.1"),
    archive: location(baseDir).describe("NVIDIA's tar archive: a URL or a path."),
    sha256: sha256.describe("The archive's checksum."),
  }).partial();
  return z.union([versionConstraint("9.1", ["none"]), map]).transform((it, context): CudnnSetting => {
    if (it === "none") return { from: "none" };
    if (typeof it === "string") return { from: "repository", version: it };
    if (!it.archive && !it.sha256) return { from: "repository", version: it.version ?? "auto" };
    if (!checkForm(context, it, "An archive", ["version", "archive", "sha256"])) return z.NEVER;
    checkExact(context, exactVersion("9.1.0", /^\d+(\.\d+)*$/), it.version);
    return { from: "archive", version: it.version, location: it.archive, sha256: it.sha256 };
  });
}
