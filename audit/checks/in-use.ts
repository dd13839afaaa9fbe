// Which of a node's toolkits and libraries its users get.
import { seriesOf } from "../../catalog/version";
import type { Facts } from "../../model/facts/facts";
import { hasEnvironment } from "../../recipes/environment";
import { cudaOf, generationOf, generationsFolder, lacksToolkit } from "../../recipes/stack";
import type { Header, LibraryFile, Shell, Software } from "../probe/software";
import type { Subject } from "./check";

export interface ToolkitInUse {
  /** Its real path. */
  path: string;
  version: string;
}

/** The generation that every shell is meant to get, where gpunode sets the environment. */
export function activeGeneration({ facts, stack, settings }: Subject): string | undefined {
  const isSet = (stack ?? settings) ? (stack ?? settings)?.environment !== "keep" : hasEnvironment(facts);
  return isSet && !lacksToolkit(facts.current) ? facts.current : undefined;
}

export function toolkitAt(path: string | undefined, facts: Facts): ToolkitInUse | undefined {
  if (path === undefined) return undefined;
  const id = generationOf(path);
  const version = id ? cudaOf(id) : facts.toolkits.find((it) => it.path === path)?.version;
  return version === undefined ? undefined : { path, version };
}

export function toolkitOfNvcc(shell: Shell | undefined, facts: Facts): ToolkitInUse | undefined {
  if (!shell?.nvcc) return undefined;
  const { toolkit, version } = shell.nvcc;
  // The distribution's /usr/bin/nvcc is a script that starts the real one.
  const wrapped = toolkit === "/usr" ? facts.toolkits.find((it) => it.nvcc === version) : undefined;
  const known = toolkitAt(wrapped?.path ?? toolkit, facts);
  return known ?? (version === undefined ? undefined : { path: toolkit, version: seriesOf(version) });
}

/** The shell that best represents the user: a login shell, if it could be read. */
export function mainShell({ shells }: Software): Shell | undefined {
  return shells.at(-1);
}

/** The generation's, else nvcc's, else that of /usr/local/cuda, else the only one. */
export function toolkitInUse(subject: Subject): ToolkitInUse | undefined {
  const { facts, software } = subject;
  const id = activeGeneration(subject);
  return (
    toolkitAt(id && `${generationsFolder}/${id}/cuda`, facts) ??
    toolkitOfNvcc(
      software.shells.findLast((it) => it.nvcc),
      facts,
    ) ??
    toolkitAt(facts.cudaLink, facts) ??
    (facts.toolkits.length === 1 ? facts.toolkits[0] : undefined)
  );
}

export function pathOf({ folder, name }: LibraryFile): string {
  return `${folder}/${name}`;
}

/** Whether it is cuda-compat's, which brings a newer libcuda for an older module. */
export function isCompat({ folder }: LibraryFile): boolean {
  return /\/compat(\/|$)/.test(folder);
}

/** The file that a program with no RPATH gets when it asks for that name. */
export function loaded(name: string, shell: Shell | undefined, software: Software): LibraryFile | undefined {
  const { cached, libraries } = software;
  const named = libraries.filter((it) => it.name === name);
  const folders = [
    ...(shell?.libraryPath ?? []),
    ...cached.filter((it) => it.name === name).map((it) => it.folder),
    ...named.map((it) => it.folder).filter((it) => /^\/usr\/lib(64|\/\w+-linux-gnu)$/.test(it)),
  ];
  for (const folder of folders) {
    const file = named.find((it) => it.folder === folder);
    if (file) return file;
  }
  return undefined;
}

/** The header that a build gets: the toolkit's, else the system's. */
export function includedHeader(library: string, subject: Subject): Header | undefined {
  const headers = subject.software.headers.filter((it) => it.library === library);
  const toolkit = toolkitInUse(subject)?.path;
  const isToolkits = ({ path }: Header): boolean =>
    toolkit !== undefined &&
    (path.startsWith(`${toolkit}/include/`) || (generationOf(path) ?? "") === generationOf(toolkit));
  return headers.find(isToolkits) ?? headers.find((it) => /^\/usr\/(local\/)?include\//.test(it.path));
}
