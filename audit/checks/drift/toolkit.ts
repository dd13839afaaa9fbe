// nvcc, CUDA_HOME and /usr/local/cuda against the generation and one another.
import { seriesOf } from "../../../catalog/version";
import type { Mention } from "../../../model/facts/environment";
import { type Finding, finding } from "../../../model/finding";
import { cudaLink, hasOwnLink } from "../../../recipes/environment";
import { generationId, generationOf, generationsFolder } from "../../../recipes/stack";
import type { Shell } from "../../probe/software";
import { driftRules } from "../../rules/drift";
import type { Subject } from "../check";
import { activeGeneration, toolkitAt, type ToolkitInUse, toolkitOfNvcc } from "../in-use";

export const shellNames = { ssh: "`ssh node command`", login: "a login shell" };

/** The lines of startup files that name one of the folders for that variable, as `file:line`. */
export function linesNaming({ facts }: Subject, variable: string, folders: (string | undefined)[]): string[] {
  const names = ({ folder }: Mention): boolean =>
    folders.some((it) => it !== undefined && `${folder}/`.startsWith(`${it}/`));
  const found = (facts.mentions ?? []).filter((it) => it.variable === variable && names(it));
  return [...new Set(found.map((it) => `${it.file}:${it.line}`))].slice(0, 5);
}

/** The fix for a line that an administrator or a user wrote. */
export function manualFix(lines: string[], what: string): string {
  const where =
    lines.length > 0
      ? `at ${lines.join(" and ")}`
      : "in ~/.bashrc, ~/.profile, /etc/profile.d or /etc/bash.bashrc";
  return `Remove the line that ${what}, ${where}, and log in again. gpunode does not edit such files.`;
}

/**
 * Whether the path is in the current or the locked generation. During a rollout, or after a manual link change, either
 * is right.
 */
export function isInActiveGeneration(path: string, { facts, stack }: Subject): boolean {
  const id = generationOf(path);
  return id !== undefined && (id === facts.current || (stack !== undefined && id === generationId(stack)));
}

function describe({ path, version }: ToolkitInUse): string {
  return `${path} (CUDA ${version})`;
}

function describeNvcc(shell: Shell, { facts }: Subject): string {
  const version = toolkitOfNvcc(shell, facts)?.version;
  return shell.nvcc ? `${shell.nvcc.path}${version ? ` (CUDA ${version})` : ""}` : "no nvcc";
}

function shellLines(subject: Subject): string[] {
  return subject.software.shells.map(
    (it) =>
      `In ${shellNames[it.name]}: ${describeNvcc(it, subject)}${it.personalNvcc ? `, behind ${it.personalNvcc}` : ""}`,
  );
}

function shadowed(shell: Shell, expected: string, subject: Subject, fix?: string): Finding {
  const folder = shell.nvcc?.path.replace(/\/nvcc$/, "");
  return finding(driftRules["nvcc-shadowed"], {
    expected,
    actual: describeNvcc(shell, subject),
    evidence: shellLines(subject),
    fix: fix ?? manualFix(linesNaming(subject, "PATH", [folder]), `puts ${folder} on PATH`),
  });
}

/** Most rc files stop early unless there is a terminal, so their lines are read, not run. */
function inTerminal(expected: ToolkitInUse, subject: Subject): Finding[] {
  const { facts, software } = subject;
  return [".bashrc", ".zshrc"].flatMap((name) => {
    const lines = (facts.mentions ?? []).filter(
      (it) => it.file === `${software.home}/${name}` && it.variable === "PATH",
    );
    const [line] = lines;
    // A user with several such lines switches between toolkits, and only running them would show which one applies.
    if (!line?.isFirst || lines.some((it) => it.line !== line.line)) return [];
    const toolkit = toolkitAt(line.folder.replace(/\/bin\/?$/, ""), facts);
    if (!toolkit || toolkit.path === cudaLink || seriesOf(toolkit.version) === seriesOf(expected.version))
      return [];
    const location = `${line.file}:${line.line}`;
    return finding(driftRules["nvcc-shadowed"], {
      expected: describe(expected),
      actual: describe(toolkit),
      evidence: [...shellLines(subject), `In a terminal, ${location} puts ${line.folder} first`],
      fix: manualFix([location], `puts ${line.folder} on PATH`),
    });
  });
}

function generationsNvcc(id: string, subject: Subject): Finding[] {
  const { shells } = subject.software;
  const expected = `${generationsFolder}/${id}/cuda/bin/nvcc`;
  const other = shells.find((it) => it.nvcc && !isInActiveGeneration(it.nvcc.toolkit, subject));
  if (other) return [shadowed(other, expected, subject)];
  const without = shells.find((it) => !it.nvcc);
  if (!without) return [];
  const fix = `Something overwrites PATH in ${shellNames[without.name]}. Make that line of the startup files keep \`$PATH\`, and check that sshd has \`UsePAM yes\`. gpunode does not edit such files.`;
  return [
    finding(driftRules["nvcc-missing"], { expected, actual: null, evidence: shellLines(subject), fix }),
  ];
}

function unmanagedNvcc(subject: Subject): Finding[] {
  const { facts, software } = subject;
  const [ssh, login] = software.shells;
  if (!ssh || !login) return [];
  const [first, second] = [ssh, login].map((it) => toolkitOfNvcc(it, facts));
  if (first && second && seriesOf(first.version) !== seriesOf(second.version)) {
    const fix = `Give both the same: put ${second.path}/bin first in /etc/environment's PATH, or remove the other toolkit.`;
    return [shadowed(ssh, describeNvcc(login, subject), subject, fix)];
  }
  // Users may get it from a terminal's rc file, or from a modulefile.
  const toolkit = toolkitAt(facts.cudaLink, facts) ?? facts.toolkits[0];
  const isSetSomewhere = (facts.mentions ?? []).some((it) => it.variable === "PATH");
  if (ssh.nvcc || login.nvcc || login.personalNvcc || !toolkit || isSetSomewhere) return [];
  const fix = `Put \`export PATH=${toolkit.path}/bin:$PATH\` in a file in /etc/profile.d, and log in again.`;
  return [
    finding(driftRules["nvcc-missing"], {
      expected: `${toolkit.path}/bin/nvcc`,
      actual: null,
      severity: "info",
      fix,
    }),
  ];
}

function cudaHome(subject: Subject): Finding[] {
  return subject.software.shells
    .flatMap((shell) => {
      const home = shell.cudaHome;
      if (!home) return [];
      const [nvcc, named] = [toolkitOfNvcc(shell, subject.facts), toolkitAt(home.real, subject.facts)];
      if (home.real && !(nvcc && named && seriesOf(nvcc.version) !== seriesOf(named.version))) return [];
      return finding(driftRules["cuda-home"], {
        subject: home.path,
        expected: nvcc ? describe(nvcc) : "a toolkit",
        actual: named ? describe(named) : null,
        evidence: [`In ${shellNames[shell.name]}: CUDA_HOME=${home.path}`],
        fix: manualFix(linesNaming(subject, "CUDA_HOME", [home.path]), `sets CUDA_HOME to ${home.path}`),
      });
    })
    .slice(0, 1);
}

/** Where gpunode manages the link, the environment recipe checks it. */
function link(subject: Subject, expected: ToolkitInUse | undefined): Finding[] {
  const { facts, software, stack } = subject;
  const isOurs = !hasOwnLink(facts) || facts.formerCuda !== undefined;
  if (facts.cudaLink === undefined || (stack && isOurs && activeGeneration(subject))) return [];
  const target = toolkitAt(facts.cudaLink, facts);
  const isMoved = target && expected && seriesOf(target.version) !== seriesOf(expected.version);
  if (!software.isLinkDangling && !isMoved) return [];
  const right = expected ?? facts.toolkits.at(-1);
  const isGenerations = right !== undefined && generationOf(right.path) !== undefined;
  const isFolder = facts.cudaLink === cudaLink;
  const fixes = [
    [isGenerations && isOurs, "Run `gpunode up`."],
    [
      isGenerations,
      "gpunode does not manage the link, so `up` leaves it. Set `environment: take-over` and run `gpunode up`.",
    ],
    [
      isFolder,
      `It is a folder. Move it to ${cudaLink}-${seriesOf(target?.version ?? "")} and link it to ${right?.path}, or put ${cudaLink}/bin first on PATH.`,
    ],
    [
      right,
      `Run \`sudo ln -sfnT ${right?.path} ${cudaLink}\`${target ? `, or put ${cudaLink}/bin first on PATH` : ""}.`,
    ],
    [true, `Remove the link with \`sudo rm ${cudaLink}\`, or install a toolkit.`],
  ] as const;
  return [
    finding(driftRules["cuda-link"], {
      subject: cudaLink,
      expected: right ? describe(right) : "a toolkit",
      actual: software.isLinkDangling ? `${facts.cudaLink}, which is gone` : target ? describe(target) : null,
      // The plan said that the unmanaged link would stay.
      severity: software.isLinkDangling ? "error" : isGenerations && !isOurs ? "info" : undefined,
      evidence: shellLines(subject),
      fix: fixes.find(([applies]) => applies)?.[1],
    }),
  ];
}

/** It is the user's choice, so every other check looks at the nvcc behind it. */
function personal(subject: Subject): Finding[] {
  const shell = subject.software.shells.findLast((it) => it.personalNvcc);
  if (!shell?.personalNvcc) return [];
  return [
    finding(driftRules["nvcc-personal"], {
      expected: shell.nvcc ? describeNvcc(shell, subject) : "the node's own, if any",
      actual: shell.personalNvcc,
      evidence: [`Seen in ${shellNames[shell.name]}`],
    }),
  ];
}

export function toolkitFindings(subject: Subject, inUse: ToolkitInUse | undefined): Finding[] {
  const id = activeGeneration(subject);
  const inShells = id === undefined ? unmanagedNvcc(subject) : generationsNvcc(id, subject);
  const nvcc = inShells.length === 0 && inUse ? inTerminal(inUse, subject).slice(0, 1) : inShells;
  const linked = link(subject, inUse);
  const home = cudaHome(subject).filter((it) => !(linked.length > 0 && it.subject === cudaLink));
  return [...nvcc, ...personal(subject), ...linked, ...home];
}
