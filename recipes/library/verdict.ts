// Judges what a library's own check printed on one GPU. check.h writes those lines.
import path from "node:path";
import type { GpuVerdict } from "../../model/verification";
import type { LibraryFiles } from "../recipe";
import { generationOf } from "../stack";
import { parsePciLocation, samePciLocation } from "../verify/read-device-query";
import { describeExit, kernelLog, versionsAgree } from "../verify/verdict";

export type Outcome = Pick<GpuVerdict, "status" | "detail" | "isNodesFault">;

export interface ExpectedLibrary {
  /** The locked version. It may have more parts than the library reports. */
  version: string;
  libraries: LibraryFiles["libraries"];
  /** The generation's folder. */
  generation: string;
  busId: string;
}

const repair = "Run `gpunode up` to repair the generation.";
const nodesFault = (detail: string): Outcome => ({ status: "failed", detail, isNodesFault: true });

function valuesOf(output: string, tag: string): string[] {
  return output.split("\n").flatMap((line) => (line.startsWith(`${tag} `) ? line.slice(tag.length + 1) : []));
}

function loadedFiles(output: string, prefixes: string[]): string[] {
  return valuesOf(output, "loaded").filter((file) =>
    prefixes.some((it) => path.posix.basename(file).startsWith(`lib${it}`)),
  );
}

/** Why what ran was not the library that the generation should have. */
function otherLibrary(
  { version, libraries, generation }: ExpectedLibrary,
  output: string,
): string | undefined {
  const foreign = loadedFiles(output, [...libraries, "cudart"]).find(
    (file) => generationOf(file) !== generationOf(generation),
  );
  if (foreign)
    return `${foreign} was loaded from outside the generation. Take it out of LD_PRELOAD if it is there.`;
  const [header] = valuesOf(output, "version header");
  const [library] = valuesOf(output, "version library");
  if (!header || !library) return undefined;
  if (!versionsAgree(header, library)) return `its header is ${header}, but its library is ${library}.`;
  return versionsAgree(version, library)
    ? undefined
    : `the generation should have ${version}, but it has ${library}.`;
}

function judgeFailure(line: string): Outcome {
  const [kind, , ...words] = line.split(" ");
  const message = words.join(" ").replace(/\.$/, "");
  if (kind === "busy")
    return { status: "not-tested", detail: `the GPU is busy: ${message}. Verify again when it is free.` };
  if (kind === "wrong-result")
    return {
      status: "failed",
      detail: `it computed a wrong result: ${message}. The GPU may be faulty. ${kernelLog}`,
    };
  // The GPU has just passed CUDA's own checks, so the library is the likelier cause.
  return nodesFault(
    `it reported an error: ${message}. Check that this release of it supports this GPU and driver.`,
  );
}

/** It passes only on a result that was seen to be right, from the locked library, on the expected GPU. */
export function judgeLibrary(expected: ExpectedLibrary, code: number, output: string): Outcome {
  const other = otherLibrary(expected, output);
  if (other) return nodesFault(`${other} ${repair}`);
  const [gpu] = valuesOf(output, "gpu");
  if (gpu && !samePciLocation(parsePciLocation(gpu), parsePciLocation(expected.busId)))
    return { status: "not-tested", detail: `CUDA gave its check another GPU, at ${gpu}.` };
  const [failure] = valuesOf(output, "failed");
  if (failure) return judgeFailure(failure);

  const lines = output.trim().split("\n");
  const hasVersions = ["header", "library"].every((it) => valuesOf(output, `version ${it}`).length > 0);
  if (code !== 0 || !gpu || !hasVersions || !lines.includes("passed")) {
    const detail = describeExit("its check", { exitCode: code, lastLine: lines.at(-1) ?? "" }, repair);
    const timedOut = 124;
    return code === timedOut ? { status: "failed", detail } : nodesFault(detail);
  }
  const unloaded = expected.libraries.find((it) => loadedFiles(output, [`${it}.so`]).length === 0);
  if (unloaded) return nodesFault(`its check did not load lib${unloaded}. ${repair}`);
  return { status: "passed", detail: "it computed the right result." };
}
