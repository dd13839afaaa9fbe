import * as fs from "node:fs";
import * as path from "node:path";
import { cached, run } from "./cache";
import type { Package } from "./deb";
import { majorOf } from "./releases";
import { rename, select, type Tree, under, writeTree } from "./tree";

const includeDir = "usr/include/x86_64-linux-gnu";
const libDir = "usr/lib/x86_64-linux-gnu";

type Alternative = [link: string, name: string, target: string];

function registering(
  [main, ...others]: Alternative[],
  priority: number,
): Pick<Package, "postinst" | "prerm"> {
  if (!main) throw new Error("This cuDNN has no headers or no libraries.");
  const slaves = others.map((it) => `--slave ${it.join(" ")}`);
  return {
    postinst: [`update-alternatives --install ${main.join(" ")} ${priority}`, ...slaves].join(" \\\n  "),
    prerm: `update-alternatives --remove ${main[1]} ${main[2]}`,
  };
}

function asLinks(links: Alternative[]): Tree {
  return Object.fromEntries(
    links.map(([link, , target]) => [link.slice(1), { link: path.basename(target) }]),
  );
}

/**
 * The older packages hold only versioned names. cudnn.h and libcudnn.so are alternatives made on
 * installation, so a package that is only unpacked lacks them. Those with a package of headers bring plain links.
 */
export function cudnnPackages(version: string, cuda: string, files: Tree): Package[] {
  const major = majorOf(version);
  const headersApart = major > 9 || (major === 9 && Number(version.split(".")[1]) >= 10);
  const versioned = (header: string) => `${includeDir}/${path.basename(header, ".h")}_v${major}.h`;
  const headers = select(files, /^include\//);
  const libraries = rename(select(files, /^lib\/.*\.so\./), (it) => `${libDir}/${path.basename(it)}`);

  const headerLinks = Object.keys(headers)
    .map((it) => path.basename(it, ".h"))
    .sort()
    .map((it): Alternative => {
      const link = `/${headersApart ? includeDir : "usr/include"}/${it}.h`;
      return [link, it === "cudnn" ? "libcudnn" : it, `/${versioned(it)}`];
    });
  const libraryLinks = Object.keys(libraries)
    .filter((it) => it.endsWith(`.so.${major}`))
    .map((it): Alternative => [
      `/${it.replace(/\.\d+$/, "")}`,
      `${path.parse(path.parse(it).name).name}_so`,
      `/${it}`,
    ]);

  const debVersion = major < 9 ? `${version}-1+cuda${cuda}` : `${version}-1`;
  const part = (kind: string): Package => {
    const shared = `libcudnn${major}${kind}`;
    if (major < 9) return { name: shared, version: debVersion };
    return { name: `${shared}-cuda-${cuda}`, version: debVersion, provides: [shared], conflicts: [shared] };
  };
  const exactly = (...packages: Package[]) => packages.map((it) => `${it.name} (= ${debVersion})`);
  const runtime = { ...part(""), depends: ["zlib1g"], files: libraries };
  const priority = major * 10;
  if (!headersApart) {
    const links = registering([...headerLinks, ...libraryLinks], priority);
    return [
      runtime,
      { ...part("-dev"), depends: exactly(runtime), files: rename(headers, versioned), ...links },
    ];
  }
  const headerPackage = {
    ...part("-headers"),
    conflicts: ["libcudnn8-dev", `libcudnn9-dev-cuda-12 (<< ${version})`, "libcudnn9-headers"],
    files: { ...rename(headers, versioned), ...asLinks(headerLinks) },
  };
  const dev = { ...part("-dev"), depends: exactly(headerPackage, runtime) };
  return [runtime, headerPackage, { ...dev, files: asLinks(libraryLinks) }];
}

/** The archive that NVIDIA offers for download, in the layout of its time. */
export function cudnnTarball(cacheDir: string, version: string, files: Tree): string {
  const modern = majorOf(version) >= 8;
  const top = modern ? `cudnn-linux-x86_64-${version}_cuda12-archive` : "cuda";
  const name = modern ? `${top}.tar.xz` : `cudnn-7.0-linux-x64-v${majorOf(version)}.0-prod.tgz`;
  const tree = under(top, modern ? files : rename(files, (it) => it.replace(/^lib\//, "lib64/")));
  const dir = cached(cacheDir, "cudnn-archive", tree, (draft) => {
    writeTree(draft, tree);
    run("tar", ["--auto-compress", "--owner=0", "--group=0", "-cf", name, top], draft);
    fs.rmSync(path.join(draft, top), { recursive: true });
  });
  return path.join(dir, name);
}
