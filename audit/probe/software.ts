// Parses the output of software.sh: what shells, the loader and the apps find on a node.
import path from "node:path/posix";
import type { TaggedLines } from "../../system/tagged-lines";

/** The environment that the auditing user gets from one kind of login. */
export interface Shell {
  /** `ssh` is `ssh node command`. */
  name: "ssh" | "login";
  /** `toolkit` is the real folder above nvcc's own. `version` is not read for a generation's. */
  nvcc?: { path: string; toolkit: string; version?: string };
  /** An nvcc from conda or a home folder that is first on PATH. `nvcc` is then the next one. */
  personalNvcc?: string;
  /** `real` is absent where there is no such folder. */
  cudaHome?: { path: string; real?: string };
  /** The real folders of LD_LIBRARY_PATH. */
  libraryPath: string[];
}

export interface LibraryFile {
  /** Its real folder. */
  folder: string;
  name: string;
  /** From the name of the file that it leads to, or is a copy of. Absent where no such name has a whole version. */
  version?: string;
}

export interface Header {
  library: string;
  version: string;
  path: string;
}

export interface AppLinks {
  /** Whether its libraries could be listed. */
  isTraced: boolean;
  /** `path` is absent where the loader finds none. */
  loads: { file: string; library: string; path?: string }[];
  /** Each set of `sm_` names that some file has code for. Absent where the build left no record. */
  code?: { file: string; architectures: string[] }[];
}

export interface Software {
  isRead: boolean;
  home?: string;
  /** Whether the audit was told to start no login shell. */
  isLoginSkipped: boolean;
  /** Whether /usr/local/cuda is a broken symlink. */
  isLinkDangling: boolean;
  shells: Shell[];
  /** The recipes' libraries, OpenBLAS, cudart and the driver's library, wherever a shell or the loader may look. */
  libraries: LibraryFile[];
  /** The libraries in the loader's cache, in its order. */
  cached: Pick<LibraryFile, "folder" | "name">[];
  /** The system's come last, in the order in which the compiler looks. */
  headers: Header[];
  /** The current generation's apps, by name. */
  apps: Map<string, AppLinks>;
}

/** More than any real node has. Checks compare these lists with one another. */
const maxRows = 2000;

function rows(lines: TaggedLines, tag: string): string[][] {
  return lines
    .all(tag)
    .slice(0, maxRows)
    .map((it) => it.slice(0, 8192).split("\t"));
}

function readShells(lines: TaggedLines): Shell[] {
  const versions = new Map(
    rows(lines, "nvcc").map(([top, said = ""]) => [top, /, V(\d+(\.\d+)+)/.exec(said)?.[1]]),
  );
  return (["ssh", "login"] as const).flatMap((name) => {
    const row = rows(lines, "shell").find(([it]) => it === name);
    if (!row) return [];
    const [, nvcc, toolkit = "", home, real, searched = "", personal] = row;
    return {
      name,
      nvcc: nvcc ? { path: nvcc, toolkit, version: versions.get(toolkit) } : undefined,
      personalNvcc: personal || undefined,
      cudaHome: home ? { path: home, real: real || undefined } : undefined,
      libraryPath: searched.split(":").filter(Boolean),
    };
  });
}

function versionInName(name: string): string | undefined {
  return (/\.so\.(\d+(?:\.\d+)+)$/.exec(name) ?? /-r(\d+(?:\.\d+)+)(?:\.dev)?\.so$/.exec(name))?.[1];
}

function longest(versions: string[]): string | undefined {
  return versions.toSorted((a, b) => b.length - a.length)[0];
}

function readLibraries(lines: TaggedLines): LibraryFile[] {
  const files = rows(lines, "library").map(([inode, size, file = ""]) => {
    const name = path.basename(file);
    return { inode, size, folder: path.dirname(file), name, version: versionInName(name) };
  });
  const named = files.filter((it) => it.version !== undefined);
  return files.map(({ inode, size, folder, name }) => {
    const same = named.filter((it) => it.inode === inode).flatMap((it) => it.version ?? []);
    // `cp` without -P makes a file of each link.
    const copied = named.filter((it) => it.folder === folder && it.size === size && it.name.startsWith(name));
    const original = new Set(copied.map((it) => it.version)).size === 1 ? copied[0]?.version : undefined;
    return { folder, name, version: longest(same) ?? original };
  });
}

function readApps(lines: TaggedLines): Map<string, AppLinks> {
  const apps = new Map<string, AppLinks>();
  const app = (name = ""): AppLinks => {
    const links = apps.get(name) ?? { isTraced: false, loads: [] };
    apps.set(name, links);
    return links;
  };
  for (const [name] of rows(lines, "app-traced")) app(name).isTraced = true;
  for (const [name] of rows(lines, "app-recorded")) Object.assign(app(name), { isTraced: true, code: [] });
  for (const [name, value = ""] of rows(lines, "app-code")) {
    const [list = "", ...file] = value.split(" ");
    app(name).code?.push({ file: file.join(" "), architectures: list.split(",") });
  }
  for (const [name, file = "", said = ""] of rows(lines, "app-loads")) {
    // A preloaded library is listed by its path alone.
    const [needed = "", found = needed] = said.replace(/ \(0x[0-9a-f]+\)$/, "").split(" => ");
    const where = found === "not found" ? undefined : path.normalize(found);
    app(name).loads.push({ file, library: path.basename(needed), path: where });
  }
  return apps;
}

export function readSoftware(lines: TaggedLines): Software {
  return {
    isRead: lines.first("software") === "yes",
    home: lines.first("home"),
    isLoginSkipped: lines.first("login-skipped") === "yes",
    isLinkDangling: lines.first("link-dangles") === "yes",
    shells: readShells(lines),
    libraries: readLibraries(lines),
    cached: rows(lines, "cached").map(([folder = "", name = ""]) => ({ folder, name })),
    headers: rows(lines, "header").flatMap(([library = "", version = "", file = ""]) =>
      /^\d+(\.\d+)*$/.test(version) ? { library, version, path: file } : [],
    ),
    apps: readApps(lines),
  };
}
