// What the facts alone show to be broken on a node, in sentences for the plan and for `verify`.
import { describeLostDriverFiles, lostDriverFilesFix } from "../facts/driver-files";
import type { Facts } from "../facts/facts";
import { describeFailed, describeMissing, failedGpus, missingGpus } from "../facts/known-gpus";
import { describePackageFile } from "../facts/toolkits";
import { presentable } from "./presentable";

export function gpuFaults(facts: Facts): string[] {
  return [...missingGpus(facts).map(describeMissing), ...failedGpus(facts).map(describeFailed)].map(
    presentable,
  );
}

/** `isOurs` says that `up` repairs the driver. */
export function driverFaults(facts: Facts, isOurs: boolean): string[] {
  const lost = describeLostDriverFiles(facts);
  return lost
    ? [presentable(`${lost} ${isOurs ? "`gpunode up` repairs it." : lostDriverFilesFix(facts)}`)]
    : [];
}

export function packageFaults({ damagedPackageFiles: [first, ...others] = [] }: Facts): string[] {
  if (!first) return [];
  const more = others.length > 0 ? " So are other files of the toolkit's packages." : "";
  return [presentable(`${describePackageFile(first)}.${more} \`gpunode up\` repairs it.`)];
}
