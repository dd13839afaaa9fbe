// The libcuda.so.1 that each shell loads. nvidia-smi does not use it, so it can be wrong on a node that looks healthy.
import { compareVersions } from "../../../catalog/version";
import { ownGpus } from "../../../model/facts/gpus";
import { type Finding, finding, type Unknown } from "../../../model/finding";
import type { LibraryFile, Shell } from "../../probe/software";
import { driftRules } from "../../rules/drift";
import { healthRules } from "../../rules/health";
import type { Subject } from "../check";
import { isCompat, loaded, pathOf } from "../in-use";
import { linesNaming, manualFix, shellNames } from "./toolkit";

const name = "libcuda.so.1";

function removal({ folder }: LibraryFile, shell: Shell, subject: Subject): string {
  if (!shell.libraryPath.includes(folder))
    return `Take ${folder} out of the files in /etc/ld.so.conf.d, and run \`sudo ldconfig\`.`;
  const spellings = [
    folder,
    folder.replace(
      /^\/usr\/local\/cuda[^/]*(\/targets\/[^/]+\/lib)?/,
      (_, lib) => `/usr/local/cuda${lib ? "/lib64" : ""}`,
    ),
  ];
  return manualFix(linesNaming(subject, "LD_LIBRARY_PATH", spellings), `puts ${folder} on LD_LIBRARY_PATH`);
}

function inShell(shell: Shell, module: string, subject: Subject): Finding | Unknown | undefined {
  const { facts, software } = subject;
  const file = loaded(name, shell, software);
  const seen = {
    subject: name,
    expected: `libcuda ${module}`,
    evidence: [`Seen in ${shellNames[shell.name]}`],
  };
  if (!file) {
    const fix = `Install the libcuda of driver ${module} (libcuda1, libnvidia-compute or nvidia-driver-cuda-libs), or name its folder in /etc/ld.so.conf.d. Then run \`sudo ldconfig\`.`;
    // The GPU Operator keeps both the library and nvidia-smi in a container.
    return facts.driver.smi === "ok"
      ? finding(driftRules["libcuda-missing"], { ...seen, actual: null, fix })
      : undefined;
  }
  const fix = removal(file, shell, subject);
  if (file.folder.endsWith("/stubs"))
    return finding(driftRules["libcuda-missing"], { ...seen, actual: `the stub ${pathOf(file)}`, fix });
  // The health checks compare the system's own library with the module.
  const isSystems = file === loaded(name, undefined, software) && !isCompat(file) && facts.driver.library;
  if (isSystems || (file.version && [module, facts.driver.library].includes(file.version))) return undefined;
  if (!file.version) {
    const reason = `${pathOf(file)} is loaded in ${shellNames[shell.name]}, and its name gives no version. Check that it is the driver's, and no stub.`;
    return { check: "libcuda", component: "driver", reason };
  }
  const isForward = isCompat(file) && compareVersions(file.version, module) > 0;
  if (isForward && !ownGpus(facts).every((it) => /GeForce|TITAN/i.test(it.name))) return undefined;
  const cause = isForward
    ? "cuda-compat's libcuda is loaded, and it does not work on GeForce GPUs. CUDA fails with error 804."
    : "A libcuda of another version than the kernel module is loaded in place of the driver's. CUDA fails with error 803.";
  const rule = { ...healthRules["driver-library-mismatch"], cause };
  return finding(rule, { ...seen, actual: `${pathOf(file)} (${file.version})`, fix });
}

export function libcudaFindings(subject: Subject): (Finding | Unknown)[] {
  const { facts, software } = subject;
  const module = facts.driver.loaded;
  if (!software.isRead || module === undefined || ownGpus(facts).length === 0) return [];
  const results = software.shells.flatMap((shell) => inShell(shell, module, subject) ?? []);
  const found = results.filter((it) => "code" in it);
  return (found.length > 0 ? found : results).slice(-1);
}
