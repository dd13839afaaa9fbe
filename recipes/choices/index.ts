// The files with which a user picks a generation in their own shell. They come from the manifests, so every
// generation gets them, and they lie outside the generations, whose ids they do not touch.
import type { z } from "zod";
import type { Facts } from "../../model/facts/facts";
import type { Step } from "../../model/step";
import { libraryPathNote } from "../environment";
import { generationVariables } from "../environment/variables";
import { manifestForChoices, safeWord } from "../generation/manifest";
import { recentGenerations } from "../generation/recent";
import { choicesFolder, versionName, versionsFolder } from "../generation/versions";
import { generationsFolder } from "../stack";

const home = "/opt/gpunode";
const modules = `${home}/modulefiles/gpunode`;

const useScript = `# Written by gpunode. Source it with a generation's id or CUDA version, or with nothing for a list:
#   . ${home}/use.sh 12.4
# In a shell whose \`.\` passes no arguments, source it and then run: gpunode_use 12.4
gpunode_use() {
  eval "$(/bin/sh ${home}/choose.sh "$@" || echo false)"
}
gpunode_use "$@"
`;

/** As CMAKE_CUDA_ARCHITECTURES takes them: a bare number asks for both machine code and PTX. */
export function cmakeArchitectures(gencode: string[]): string {
  const codes = gencode.map((it) => it.replace(/.*code=/, ""));
  const numbers = new Set(codes.map((it) => it.replace(/.*_/, "")));
  return [...numbers]
    .map((it) => {
      if (!codes.includes(`compute_${it}`)) return `${it}-real`;
      return codes.includes(`sm_${it}`) ? it : `${it}-virtual`;
    })
    .join(";");
}

interface Choice {
  id: string;
  /** Absent where a generation that was current more recently has the same versions, and so the name. */
  name?: string;
  manifest: z.infer<typeof manifestForChoices>;
}

/** Users can choose only a generation that is or has been current. */
function choices(facts: Facts): Choice[] {
  const named = recentGenerations(facts).flatMap((id) => {
    const manifest = manifestForChoices.safeParse(facts.generations[id]?.manifest).data;
    return manifest && safeWord.test(id) ? { id, manifest, name: versionName(manifest) } : [];
  });
  return named.map((it) =>
    named.find(({ name }) => name === it.name) === it ? it : { ...it, name: undefined },
  );
}

/** One whose name ends in PATH goes in front of what the variable holds. */
function variables({ id, name, manifest }: Choice, facts: Facts): [string, string][] {
  const path = name ? `${versionsFolder}/${name}` : `${generationsFolder}/${id}`;
  const setting = facts.notes[libraryPathNote]?.trim();
  const own = generationVariables(path, manifest, setting === "true" || (setting !== "false" && "auto"));
  return Object.entries({
    GPUNODE_GENERATION: id,
    GPUNODE_GENCODE: manifest.gencode.map((it) => `-gencode=${it}`).join(" "),
    CUDAARCHS: cmakeArchitectures(manifest.gencode),
    ...own,
    // The loader's cache has the current generation first, or none, so a program must name its own.
    LD_RUN_PATH: `${path}/cuda/lib64${manifest.openblas ? `:${path}/openblas/lib` : ""}`,
    PATH: `${own.PATH}:${choicesFolder}/linker`,
  });
}

function modulefile(id: string, values: [string, string][]): string {
  return [
    "#%Module1.0",
    "# Written by gpunode.",
    `module-whatis {The generation ${id}}`,
    "conflict gpunode",
    "# pushenv gives the earlier value back on unloading.",
    "set assign setenv",
    "catch {if {$::ModuleTool eq {Modules} && [llength [info commands pushenv]]} {set assign pushenv}}",
    ...values.map(
      ([name, value]) => `${name.endsWith("PATH") ? "prepend-path" : "$assign"} ${name} {${value}}`,
    ),
    "",
  ].join("\n");
}

/** Lmod takes this before the Tcl file of the same name, from which its pushenv gives no value back. */
function luaModulefile(id: string, values: [string, string][]): string {
  return [
    "-- Written by gpunode.",
    `whatis("The generation ${id}")`,
    'conflict("gpunode")',
    ...values.map(
      ([name, value]) => `${name.endsWith("PATH") ? "prepend_path" : "pushenv"}("${name}", "${value}")`,
    ),
    "",
  ].join("\n");
}

/** Of a name or an id. With a dot after the CUDA version, Environment Modules takes `12.4.1` for the start of it. */
function moduleVersion(name: string): string {
  return name.replace(/^cuda-/, "").replace("-", ".");
}

/** A module that is named after an id stays for as long as its generation, since users' scripts may load it. */
function modulePaths({ id, name }: Choice, facts: Facts): string[] {
  const [byId, byName] = [`${modules}/${moduleVersion(id)}`, `${modules}/${moduleVersion(name ?? id)}`];
  return byId in facts.files ? [byId, byName] : [byName];
}

/** By path. */
export function choiceFiles(facts: Facts): Record<string, string> {
  const available = choices(facts);
  if (!available[0]?.name) return {};
  return Object.fromEntries([
    ...available.flatMap((choice): [string, string][] => {
      const values = variables(choice, facts);
      return [
        [`${choicesFolder}/${choice.id}`, values.map(([name, value]) => `${name}=${value}\n`).join("")],
        ...modulePaths(choice, facts).flatMap((it): [string, string][] => [
          [it, modulefile(choice.id, values)],
          [`${it}.lua`, luaModulefile(choice.id, values)],
        ]),
      ];
    }),
    [`${choicesFolder}/order`, available.map(({ id }) => `${id}\n`).join("")],
    [`${modules}/.version`, `#%Module1.0\nset ModulesVersion "${moduleVersion(available[0].name)}"\n`],
    [`${home}/use.sh`, useScript],
  ]);
}

/** The path by which users' variables name the current generation, if a switch made that link and it is now broken. */
export function lostVersionLink(facts: Facts): string | undefined {
  const name = choices(facts).find((it) => it.id === facts.current)?.name;
  const isLost = name && libraryPathNote in facts.notes && facts.versionLinks?.[name] === undefined;
  return isLost ? `${versionsFolder}/${name}` : undefined;
}

export function areChoicesWritten(facts: Facts): boolean {
  const wanted = Object.entries(choiceFiles(facts));
  if (wanted.length === 0) return true;
  const isLinked = ({ id, name }: Choice): boolean =>
    facts.libraryFolders?.includes(id) === true && (!name || facts.versionLinks?.[name] === id);
  return (
    facts.hasChooser === true &&
    choices(facts).every(isLinked) &&
    wanted.every(([path, text]) => facts.files[path] === text)
  );
}

export function writeChoicesStep(facts: Facts): Step {
  const links = choices(facts).map(({ id, name = "" }) => `${id} ${name}`);
  return {
    title: "write use.sh and the modulefiles",
    script: "recipes/choices/write-choices.sh",
    args: [links.join("\n"), ...Object.entries(choiceFiles(facts)).flat()],
    attachments: ["recipes/choices/choose.sh", "recipes/choices/linker.sh"],
  };
}
