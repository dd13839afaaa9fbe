// What the lock holds for each recipe. A pin names bits, never a path on the controller, so that a lock
// works in anyone's checkout.
import * as z from "zod";
import { sha256, sourcePin } from "./source";
const version = z.string().regex(/^\d+(\.\d+)*$/);
const bytes = z.number().int().nonnegative();
export const packageName = z.string().regex(/^[a-z0-9][a-z0-9+.-]+$/);

export const pinnedPackage = z.strictObject({
  name: packageName,
  version: z.string().regex(/^\d[A-Za-z0-9.+~:-]*$/),
  sha256,
  size: bytes,
  installedSize: bytes,
  /** One copy serves every toolkit on the node, so a newer one that is there already stays. */
  shared: z.literal(true).optional(),
});
const packages = z.array(pinnedPackage).min(1);

const repositoryPin = z.strictObject({
  url: z.string().regex(/^(https?|file):\S+$/),
  /** The OpenPGP keyring that must have signed the index, in base64. */
  key: z.base64(),
  /** The .deb that enrols the repository. A mirror has none. */
  package: z
    .strictObject({
      name: packageName,
      version: z.string(),
      sha256,
      size: bytes,
      /** Where the package's sources line expects the key. Absent: among apt's globally trusted keys. */
      keyring: z.string().startsWith("/").optional(),
    })
    .optional(),
});

export const driverPin = z.strictObject({
  from: z.enum(["repository", "distribution"]),
  version,
  modules: z.enum(["open", "proprietary"]),
  packages,
  /** Installed on NVSwitch nodes only. Absent where the repository has none of this version. */
  fabricManager: packages.optional(),
});

/** `hostCompiler` is the gcc for nvcc, such as `11`, where the system's default is too new for it. */
const toolkit = z.strictObject({ version, hostCompiler: version.optional() });

export const cudaPin = z.discriminatedUnion("from", [
  toolkit.extend({
    from: z.enum(["repository", "distribution"]),
    packages,
    /** Holds NVIDIA's deviceQuery. It depends on a driver, so it is never installed. */
    demoSuite: pinnedPackage.optional(),
  }),
  toolkit.extend({ from: z.literal("installed"), path: z.string().startsWith("/"), nvcc: version }),
  toolkit.extend({ from: z.literal("runfile"), sha256 }),
]);

export const cudnnPin = z.discriminatedUnion("from", [
  z.strictObject({ from: z.literal("repository"), version, cuda: version, packages }),
  z.strictObject({ from: z.literal("archive"), version, sha256 }),
  /** What `auto` comes to where no cuDNN fits. */
  z.strictObject({ from: z.literal("none") }),
]);

export const openblasPin = z.discriminatedUnion("from", [
  z.strictObject({ from: z.literal("distribution"), version, packages }),
  z.strictObject({ from: z.literal("source"), version, source: sourcePin }),
]);

export const pins = {
  repository: repositoryPin,
  driver: driverPin,
  cuda: cudaPin,
  cudnn: cudnnPin,
  openblas: openblasPin,
  nccl: z.strictObject({ version, packages }),
  /** `compiler` is the gcc for an app that accepts only an older one than nvcc does. */
  apps: z.strictObject({ name: z.string(), source: sourcePin, compiler: version.optional() }),
};

export type Part = keyof typeof pins;
export type Pin<P extends Part> = z.infer<(typeof pins)[P]>;
export type PinnedPackage = z.infer<typeof pinnedPackage>;
export const parts = Object.keys(pins) as Part[];
