import * as fs from "node:fs";
import * as path from "node:path";
import { cached, run } from "./cache";
import { type Tree, writeTree } from "./tree";

export interface Package {
  name: string;
  version: string;
  architecture?: "all";
  depends?: string[];
  provides?: string[];
  conflicts?: string[];
  replaces?: string[];
  files?: Tree;
  /** Commands run when the package is configured. */
  postinst?: string;
  /** Commands run before the package is removed or upgraded. */
  prerm?: string;
  /** Commands run before the package is removed, but not on an upgrade. */
  onRemove?: string;
  /** Commands run after its files are removed, and again when it is purged. */
  postrm?: string;
}

export interface Deb {
  file: string;
  /** Its entry in a Packages index. */
  stanza: string;
}

function control(pkg: Package): string {
  const bytes = Object.values(pkg.files ?? {}).map((it) => ("from" in it ? fs.statSync(it.from).size : 1024));
  const fields = {
    Package: pkg.name,
    Version: pkg.version,
    Architecture: pkg.architecture ?? "amd64",
    Priority: "optional",
    Section: "multiverse/devel",
    Maintainer: "gpunode lab <lab@gpunode.invalid>",
    "Installed-Size": String(1 + Math.ceil(bytes.reduce((sum, it) => sum + it, 0) / 1024)),
    Depends: pkg.depends?.join(", "),
    Provides: pkg.provides?.join(", "),
    Conflicts: pkg.conflicts?.join(", "),
    Replaces: pkg.replaces?.join(", "),
    Description: `lab stand-in for ${pkg.name}`,
  };
  return Object.entries(fields)
    .map(([field, value]) => (value ? `${field}: ${value}\n` : ""))
    .join("");
}

function controlFiles(pkg: Package): Tree {
  const names = Object.keys(pkg.files ?? {});
  const tree: Tree = { "DEBIAN/control": { text: control(pkg) } };
  const script = (body: string) => ({ text: `#!/bin/sh\nset -e\n${body}\n`, executable: true });
  if (pkg.postinst) tree["DEBIAN/postinst"] = script(`[ "$1" = configure ] || exit 0\n${pkg.postinst}`);
  if (pkg.prerm) tree["DEBIAN/prerm"] = script(pkg.prerm);
  else if (pkg.onRemove) tree["DEBIAN/prerm"] = script(`[ "$1" = remove ] || exit 0\n${pkg.onRemove}`);
  if (pkg.postrm)
    tree["DEBIAN/postrm"] = script(`case $1 in remove | purge) ;; *) exit 0 ;; esac\n${pkg.postrm}`);
  // The toolkit's packages have no trigger: some run ldconfig themselves, and the rest rely on that.
  const needsCache = names.some((it) => /\.so\.|ld\.so\.conf/.test(it) && !it.startsWith("usr/local/"));
  if (needsCache && !pkg.postinst?.endsWith("ldconfig")) {
    tree["DEBIAN/triggers"] = { text: "activate-noawait ldconfig\n" };
  }
  const conffiles = names.filter((it) => it.startsWith("etc/"));
  if (conffiles.length) tree["DEBIAN/conffiles"] = { text: conffiles.map((it) => `/${it}\n`).join("") };
  return tree;
}

export function buildDeb(cacheDir: string, pkg: Package): Deb {
  const name = `${pkg.name}_${pkg.version.replace(/^\d+:/, "")}_${pkg.architecture ?? "amd64"}.deb`;
  const tree = { ...pkg.files, ...controlFiles(pkg) };
  const dir = cached(cacheDir, pkg.name, tree, (draft) => {
    writeTree(path.join(draft, "root"), tree);
    run("sh", [path.join(__dirname, "scripts/pack-deb.sh"), name], draft);
  });
  return { file: path.join(dir, name), stanza: fs.readFileSync(path.join(dir, "stanza"), "utf8") };
}
