// The keys that choose a part of the stack. Each takes a short form or a map, and gives its setting.
import * as z from "zod";
import { checkExact, checkForm } from "../input/forms";
import { buildPackages, sourceKeys, sourceOf } from "../input/source";
import {
  exactVersion,
  line,
  location,
  mapping,
  oneOf,
  reject,
  sha256,
  textThat,
  url,
  versionConstraint,
} from "../input/values";
import {
  type CudaSetting,
  type CudnnSetting,
  type DriverSetting,
  openblasGit,
  type OpenblasSetting,
  type RepositorySetting,
} from "../model/settings";

export function repository(baseDir: string): z.ZodType<RepositorySetting> {
  const word = textThat(
    () => false,
    "a repository",
    "Write nvidia, {url, key} for a mirror, or {package} for a .deb.",
    ["nvidia"],
  );
  const map = mapping({
    url: url(["https", "http", "file"]).describe("A mirror. May hold {distro} and {arch}."),
    key: location(baseDir).describe("The OpenPGP key that signs the index: a URL or a path."),
    package: location(baseDir).describe("cuda-keyring, a cuda-repo .deb or a local installer."),
    sha256: sha256.describe("The package's checksum."),
  }).partial();
  return z.union([word, map]).transform((it, context): RepositorySetting => {
    if (typeof it === "string") return { kind: "nvidia" };
    if (it.package !== undefined) {
      checkForm(context, it, "A package", ["package"], ["sha256", "key"]);
      const { package: location, ...rest } = it;
      return { kind: "package", location, ...rest };
    }
    return checkForm(context, it, "A mirror", ["url", "key"])
      ? { kind: "mirror", url: it.url, key: it.key }
      : z.NEVER;
  });
}

export function driver(): z.ZodType<DriverSetting> {
  const version = textThat(
    (it) => /^\d+(\.\d+){0,2}$/.test(it),
    "a driver version",
    "Write auto, keep, a branch such as 550, or a version such as 550.54.15.",
    ["auto", "keep"],
  );
  const map = mapping({
    version,
    from: oneOf("repository", "distribution").describe("Whose packages to install."),
    modules: oneOf("open", "proprietary").describe("Default: what the cards need."),
  }).partial();
  return z
    .union([version, map])
    .transform((it) => (typeof it === "string" ? { version: it } : { ...it, version: it.version ?? "auto" }));
}

export function cuda(baseDir: string): z.ZodType<CudaSetting> {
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
    .union([versionConstraint("12.8", ["distribution", "installed"]), map])
    .transform((it, context): CudaSetting => {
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
        "It picks a toolkit that is there already.",
        "Add `from: installed`, or remove it.",
        "path",
      );
    });
}

export function cudnn(baseDir: string): z.ZodType<CudnnSetting> {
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

const makeVariable = z.string().regex(/^[A-Za-z_]\w*$/, "Name a variable of make's, such as TARGET.");

export function openblas(baseDir: string): z.ZodType<OpenblasSetting> {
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

export const nccl = versionConstraint("2.28", ["none"]).transform((it) => (it === "none" ? undefined : it));
