import * as z from "zod";
import { checkForm } from "../../input/forms";
import { location, mapping, sha256, textThat, url } from "../../input/values";
import type { Location } from "../../model/source";

export type RepositorySetting =
  | { kind: "nvidia" }
  /** `url` and `key` may hold `{distro}` and `{arch}`. */
  | { kind: "mirror"; url: string; key: Location }
  /** cuda-keyring, an older cuda-repo .deb, or a local installer. `key` is for one that brings no valid key. */
  | { kind: "package"; location: Location; sha256?: string; key?: Location };

export function repositoryKey(baseDir: string): z.ZodType<RepositorySetting> {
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
