// What was built, against the GPUs and the system that are there now.
import type { z } from "zod";
import { smOf } from "../../../catalog/architectures";
import { gencode, nativeTarget } from "../../../catalog/gencode";
import type { GpuModel } from "../../../catalog/requirements";
import { toolkitOf } from "../../../catalog/toolkits";
import type { Facts } from "../../../model/facts/facts";
import { knownGpuModels, ownGpus } from "../../../model/facts/gpus";
import { type Finding, finding, type Unknown } from "../../../model/finding";
import { libraries as separateLibraries } from "../../../recipes";
import { kinds } from "../../../recipes/apps/kinds";
import { manifestToAudit } from "../../../recipes/generation/manifest";
import { generationOf } from "../../../recipes/stack";
import type { AppLinks } from "../../probe/software";
import { driftRules } from "../../rules/drift";
import type { Subject } from "../check";
import type { ToolkitInUse } from "../in-use";
import { upFix } from "./lock";
type Manifest = z.infer<typeof manifestToAudit>;

/** As check-binaries.sh has them. */
const stacksLibrary = new RegExp(
  `^lib(cudart|cublas|cufft|curand|cusolver|cusparse|cupti|cufile|npp|nvrtc|nvJitLink|nvjpeg|nvToolsExt|nvtx|${separateLibraries.flatMap((it) => it.library.libraries).join("|")})`,
);

const numberOf = (gpu: GpuModel): number => Number(smOf(gpu.computeCapability));
const describe = (gpu: GpuModel): string => `${gpu.name} (sm_${numberOf(gpu)})`;

/** Code for X.y runs on X.z where z >= y. With the suffix "a" it runs on X.y alone. */
export function runsOn(architecture: string, gpu: number): boolean {
  const built = Number(/\d+/.exec(architecture)?.[0]);
  return (
    Math.floor(built / 10) === Math.floor(gpu / 10) &&
    (built === gpu || (built < gpu && !architecture.endsWith("a")))
  );
}

function unsupported(gpus: GpuModel[], inUse: ToolkitInUse | undefined): Finding[] {
  const toolkit = inUse && toolkitOf(inUse.version);
  if (!toolkit || toolkit.newerThanCatalog) return [];
  const unfit = gpus.filter((it) => nativeTarget(toolkit, it) === undefined);
  if (!unfit[0]) return [];
  const { targets } = toolkit.rules;
  // A newer GPU can still run PTX, and an old one beside others may only drive the screen.
  const isUseless = unfit.length === gpus.length && unfit.every((it) => numberOf(it) < Math.min(...targets));
  return [
    finding(driftRules["gpu-architecture-unsupported"], {
      subject: unfit[0].name,
      expected: `sm_${Math.min(...targets)} to sm_${Math.max(...targets)}, for CUDA ${toolkit.series}`,
      actual: [...new Set(unfit.map(describe))].join(", "),
      severity: isUseless ? undefined : "warning",
    }),
  ];
}

function codesOf(flags: string[]): string[] {
  return flags.flatMap((it) => /code=(sm_\w+)$/.exec(it)?.[1] ?? []);
}

function platform(manifest: Manifest, gpus: GpuModel[], facts: Facts): Finding[] {
  const { os } = manifest;
  const changed =
    os === facts.os ? [] : [finding(driftRules["os-changed"], { expected: os, actual: facts.os })];
  const toolkit = toolkitOf(manifest.cuda.version);
  const fitting = gpus.filter((it) => nativeTarget(toolkit, it) !== undefined);
  const [built, needed] = [
    codesOf(manifest.gencode),
    fitting.length > 0 ? codesOf(gencode(toolkit, fitting)) : [],
  ];
  if (built.join() === needed.join()) return changed;
  const seen = {
    expected: built.join(", "),
    actual: needed.join(", ") || null,
    evidence: gpus.map(describe),
  };
  const fix = "The node has no GPU left. Check `lspci -d 10de:`, or give the node a `hold:`.";
  return [
    ...changed,
    finding(driftRules["gpus-changed"], { ...seen, ...(gpus.length === 0 && { fix, severity: "error" }) }),
  ];
}

function architectures(
  app: Manifest["apps"][number],
  links: AppLinks | undefined,
  manifest: Manifest,
  gpus: GpuModel[],
): Finding[] {
  // Without a record, it is only known that the build had code for the GPUs that the node had then.
  const hasKernels = Object.entries(kinds).some(([name, kind]) => name === app.kind && kind.hasKernels);
  const code =
    links?.code ?? (hasKernels ? [{ file: "Its build", architectures: codesOf(manifest.gencode) }] : []);
  for (const gpu of gpus) {
    const lacking = code.find((it) => !it.architectures.some((built) => runsOn(built, numberOf(gpu))));
    if (!lacking) continue;
    const actual = lacking.architectures.join(", ");
    const evidence = [`${lacking.file} has machine code for ${actual}`, `The node has ${describe(gpu)}`];
    const seen = { subject: app.name, expected: `sm_${numberOf(gpu)}`, actual, evidence };
    return [
      finding(driftRules["app-architecture"], {
        ...seen,
        fix: "Run `gpunode up`, which builds it for the GPUs that are there.",
      }),
    ];
  }
  return [];
}

function libraries(
  name: string,
  links: AppLinks | undefined,
  manifest: Manifest,
  { facts }: Subject,
): (Finding | Unknown)[] {
  const parts = facts.generations[facts.current ?? ""]?.parts ?? {};
  if (parts[`app-${name}`] !== "whole") return [];
  if (!links?.isTraced) {
    const reason = `${name} has no program that the loader could list, and its build left no record.`;
    return [{ check: "app-libraries", component: "apps", reason }];
  }
  const leftToNode = separateLibraries
    .filter((it) => it.library.allowsNodesCopy && !(it.name in parts))
    .flatMap((it) => it.library.libraries);
  const isStacks = (library: string): boolean =>
    (stacksLibrary.test(library) && !leftToNode.some((it) => library.startsWith(`lib${it}`))) ||
    (manifest.openblas !== undefined && library.startsWith("libopenblas"));
  // A part that is damaged has its own finding.
  const isWhole = !Object.values(parts).includes("damaged");
  const wrong = links.loads.filter(({ library, path }) => {
    if (/^(libcuda\.so|libnvidia-)|=/.test(library)) return false;
    return isStacks(library) ? isWhole && generationOf(path ?? "") !== facts.current : path === undefined;
  });
  if (!wrong[0]) return [];
  const lines = wrong.map(
    (it) => `${it.file} ${it.path ? `loads ${it.path}` : `needs ${it.library}, which is not found`}`,
  );
  return [
    finding(driftRules["app-libraries"], {
      subject: name,
      expected: isStacks(wrong[0].library) ? `${wrong[0].library} in its generation` : wrong[0].library,
      actual: wrong[0].path ?? null,
      evidence: [...new Set(lines)].slice(0, 10),
      fix: facts.lostPackages.length > 0 && !wrong[0].path ? upFix : undefined,
    }),
  ];
}

export function gpuFindings(subject: Subject, inUse: ToolkitInUse | undefined): (Finding | Unknown)[] {
  const { facts, software } = subject;
  const gpus = knownGpuModels(ownGpus(facts));
  const manifest = manifestToAudit.safeParse(facts.generations[facts.current ?? ""]?.manifest).data;
  if (!manifest) return unsupported(gpus, inUse);
  return [
    ...unsupported(gpus, inUse),
    ...platform(manifest, gpus, facts),
    ...manifest.apps.flatMap((app) => {
      const links = software.apps.get(app.name);
      return [
        ...architectures(app, links, manifest, gpus),
        ...(software.isRead ? libraries(app.name, links, manifest, subject) : []),
      ];
    }),
  ];
}
