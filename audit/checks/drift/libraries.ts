// The libraries and the CUDA runtime that the loader picks, against the generation and the headers.
import { agree, majorOf, upstreamVersion } from "../../../catalog/version";
import { type Finding, finding, type Unknown } from "../../../model/finding";
import { libraries } from "../../../recipes";
import { partOf } from "../../../recipes/pins";
import { generationOf } from "../../../recipes/stack";
import type { LibraryFile } from "../../probe/software";
import { driftRule, driftRules } from "../../rules/drift";
import type { Subject } from "../check";
import {
  activeGeneration,
  includedHeader,
  loaded,
  mainShell,
  pathOf,
  type ToolkitInUse,
  toolkitOfNvcc,
} from "../in-use";
import { isInActiveGeneration, linesNaming, manualFix } from "./toolkit";

const isSoname = (library: string, name: string): boolean =>
  new RegExp(`^lib${library}\\.so\\.\\d+(\\.\\d)?$`).test(name);

function describe(file: LibraryFile): string {
  return `${pathOf(file)}${file.version ? ` (${file.version})` : ""}`;
}

/** A copy of another version that the loader takes before the generation's. */
function shadowed(library: string, code: string, subject: Subject): Finding[] {
  const { software } = subject;
  const own = software.libraries.filter(
    (it) => isInActiveGeneration(it.folder, subject) && isSoname(library, it.name),
  );
  for (const shell of software.shells) {
    for (const ours of own) {
      const got = loaded(ours.name, shell, software);
      if (!got || isInActiveGeneration(got.folder, subject) || (got.version && got.version === ours.version))
        continue;
      const toolkit = got.folder.replace(/\/(lib|lib64|targets\/.*)$/, "");
      const fix = shell.libraryPath.includes(got.folder)
        ? manualFix(
            linesNaming(subject, "LD_LIBRARY_PATH", [got.folder, toolkit]),
            `puts ${got.folder} on LD_LIBRARY_PATH`,
          )
        : `Remove that copy, or take ${got.folder} out of the file in /etc/ld.so.conf.d that sorts before gpunode's, and run \`sudo ldconfig\`. gpunode does not edit such files.`;
      return [
        finding(driftRule(code), {
          subject: ours.name,
          expected: describe(ours),
          actual: describe(got),
          fix,
        }),
      ];
    }
  }
  return [];
}

function unfindable(file: LibraryFile, { facts, software }: Subject): Finding {
  const toolkit = facts.toolkits.find((it) => file.folder.startsWith(`${it.path}/`));
  // Environment modules keep a toolkit off both paths until it is asked for.
  const isKeptOff = toolkit && !software.shells.some((it) => toolkitOfNvcc(it, facts)?.path === toolkit.path);
  const unless = isKeptOff ? " If users load this toolkit with environment modules, do nothing." : "";
  return finding(driftRules["loader-path"], {
    subject: file.name,
    expected: `${pathOf(file)} in the loader's cache`,
    actual: null,
    severity: isKeptOff ? "info" : undefined,
    fix: `Name ${file.folder} in a file in /etc/ld.so.conf.d, and run \`sudo ldconfig\`.${unless}`,
  });
}

/** A terminal's rc file may set it, which is how NVIDIA's guide has it done. */
function mayBeOnLibraryPath({ facts }: Subject): boolean {
  return (facts.mentions ?? []).some((it) => it.variable === "LD_LIBRARY_PATH");
}

function runtime(subject: Subject, toolkit: ToolkitInUse | undefined): Finding[] {
  const { facts, software } = subject;
  if (!facts.toolkits.some((it) => it.path === toolkit?.path) || mayBeOnLibraryPath(subject)) return [];
  const own = software.libraries.find(
    (it) => it.folder.startsWith(`${toolkit?.path}/`) && isSoname("cudart", it.name),
  );
  return own && !loaded(own.name, mainShell(software), software) ? [unfindable(own, subject)] : [];
}

function againstHeader(
  {
    name: part,
    library: {
      libraries: [library],
    },
  }: (typeof libraries)[number],
  subject: Subject,
  toolkit: ToolkitInUse | undefined,
): (Finding | Unknown)[] {
  const { software } = subject;
  const header = includedHeader(part, subject);
  // Before cuDNN 4, the library was numbered after CUDA.
  if (!header || (part === "cudnn" && majorOf(header.version) < 4)) return [];
  const files = software.libraries.filter((it) => it.name.startsWith(`lib${library}.so`));
  const name = `lib${library}.so.${majorOf(header.version)}`;
  const beside = files.filter((it) => toolkit && it.folder.startsWith(`${toolkit.path}/`));
  const picked = loaded(name, mainShell(software), software);
  const unseen = picked
    ? undefined
    : (beside.find((it) => it.name === name) ?? files.find((it) => it.name === name));
  if (unseen && !mayBeOnLibraryPath(subject)) return [unfindable(unseen, subject)];
  const got = picked ?? unseen;
  const linked = beside.find((it) => it.name === `lib${library}.so`);
  const wrong = [got, linked].find((it) => it?.version && !agree(it.version, header.version));
  if (got && !wrong) {
    const reason = `The name of ${pathOf(got)} does not give its whole version, so only its major was compared with the header.`;
    return got.version ? [] : [{ check: `${part}-library`, component: part, reason }];
  }
  const shown = wrong ?? files.find((it) => it.version);
  return [
    finding(driftRule(`${part}-header-mismatch`), {
      expected: header.version,
      fix:
        isInActiveGeneration(header.path, subject) && partOf(subject.stack ?? {}, part)
          ? `Delete ${header.path} if it was changed, and run \`gpunode up\`. Remove any other copy of the library from the loader's path.`
          : undefined,
      actual: shown?.version ?? null,
      evidence: [
        `${header.path} is version ${header.version}`,
        shown ? `The library is ${describe(shown)}` : `There is no ${name}`,
      ],
    }),
  ];
}

function copies(subject: Subject): Finding[] {
  const { facts, software } = subject;
  const isKeptAside = (folder: string): boolean =>
    generationOf(folder)
      ? !isInActiveGeneration(folder, subject) || !activeGeneration(subject)
      : folder.startsWith(`${facts.formerCuda}/`);
  const all = software.libraries.flatMap(({ folder, name }) => {
    const version = /^libcudnn\.so\.(\d+\.\d+\.\d+)$/.exec(name)?.[1];
    const isPips = /\/(site|dist)-packages\//.test(folder);
    return version && !isPips && !isKeptAside(folder) ? { folder, name, version } : [];
  });
  const versions = [...new Set(all.map((it) => it.version))];
  const isAmbiguous = new Set(versions.map(majorOf)).size < versions.length;
  // Packages of different majors are made to live side by side.
  const packaged = Object.entries(facts.packages).flatMap(([name, it]) =>
    name.includes("cudnn") ? upstreamVersion(it) : [],
  );
  const own = includedHeader("cudnn", subject)?.version ?? "";
  const strays = all.filter(
    (it) => !agree(it.version, own) && !packaged.some((version) => agree(version, it.version)),
  );
  if (versions.length < 2 || (!isAmbiguous && strays.length === 0)) return [];
  return [
    finding(driftRules["cudnn-copies"], {
      expected: "one version",
      actual: versions.slice(0, 10).join(", "),
      severity: isAmbiguous ? undefined : "info",
      evidence: all.slice(0, 10).map(pathOf),
    }),
  ];
}

export function libraryFindings(subject: Subject, toolkit: ToolkitInUse | undefined): (Finding | Unknown)[] {
  const own = activeGeneration(subject)
    ? [
        ...libraries.flatMap(({ name, library }) =>
          shadowed(library.libraries[0], `${name}-version`, subject),
        ),
        ...shadowed("cudart", "library-shadowed", subject),
      ]
    : runtime(subject, toolkit);
  return [...own, ...libraries.flatMap((it) => againstHeader(it, subject, toolkit)), ...copies(subject)];
}
