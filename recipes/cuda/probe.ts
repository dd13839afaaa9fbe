// The toolkits outside the generations, and whether gpunode installed them.
import type { Facts, InstalledToolkit, PackageFile } from "../../model/facts/facts";
import type { TaggedLines } from "../../system/tagged-lines";

/** Whether gpunode installed the toolkit in this folder. An unmanaged package in it does not change that. */
function isOurs(folder: string, packages: Facts["packages"], ownPackages: string[]): boolean {
  if (folder === "/usr/lib/nvidia-cuda-toolkit") return ownPackages.includes("nvidia-cuda-toolkit");
  const [, major, minor] = /^\/usr\/local\/cuda-(\d+)\.(\d+)$/.exec(folder) ?? [];
  const isOfSeries = (name: string): boolean => name.endsWith(`-${major}-${minor}`);
  const core = Object.keys(packages).filter((it) => isOfSeries(it) && /^cuda-(nvcc|core|cudart)-/.test(it));
  return ownPackages.some(isOfSeries) && core.every((it) => ownPackages.includes(it));
}

export function readToolkits(
  lines: TaggedLines,
  packages: Facts["packages"],
): Pick<Facts, "toolkits" | "unmanagedFolders" | "ownPackages"> {
  const ownPackages = lines.all("own-package");
  const toolkits = lines
    .words("toolkit")
    .map(([series = "", nvcc = "", stated = "", ...path]): InstalledToolkit => {
      // Partial installs have no version.json, and some releases put a date where the patch number belongs.
      const packaged = packages[`cuda-compiler-${series.replace(".", "-")}`]?.split("-")[0];
      const folder = path.join(" ");
      const release = [stated, folder === `/usr/local/cuda-${series}` ? packaged : undefined].find(
        (it) => it?.startsWith(`${series}.`) && /^\d+\.\d+\.\d{1,3}$/.test(it),
      );
      const managed = isOurs(folder, packages, ownPackages) && { isOurs: true as const };
      return { path: folder, nvcc, version: release ?? series, ...managed };
    });
  const unmanagedFolders = lines.all("toolkit-folder").filter((it) => !isOurs(it, packages, ownPackages));
  return { toolkits, unmanagedFolders, ownPackages };
}

export function readPackageFiles(lines: TaggedLines): PackageFile[] {
  return lines.words("package-file").map(([name = "", state, ...path]) => ({
    package: name,
    path: path.join(" "),
    state: state === "missing" ? state : "changed",
  }));
}

export function describePackageFile(file: PackageFile): string {
  return `${file.path}, of the package ${file.package}, is ${file.state}`;
}
