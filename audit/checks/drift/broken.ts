// What is broken on a provisioned node, whether or not the lock covers it.
import type { Facts } from "../../../model/facts/facts";
import { failedGpus, missingGpus } from "../../../model/facts/known-gpus";
import { type Finding, finding } from "../../../model/finding";
import { lostVersionLink } from "../../../recipes/choices";
import { describePackageFile } from "../../../recipes/cuda/probe";
import { verifiedHardware } from "../../../recipes/verify";
import { driftRules } from "../../rules/drift";

function damagedPackages({ damagedPackageFiles: files = [] }: Facts): Finding[] {
  if (!files[0]) return [];
  const evidence = files.slice(0, 12).map(describePackageFile);
  const seen = { subject: files[0].package, expected: "whole", actual: "damaged", evidence };
  return [finding(driftRules["package-damaged"], seen)];
}

function lostLink(facts: Facts): Finding[] {
  const subject = lostVersionLink(facts);
  if (!subject) return [];
  return [
    finding(driftRules["toolkit-missing"], { subject, expected: "a link to the generation", actual: null }),
  ];
}

/** A GPU that failed or has gone has a finding of its own. */
function failedVerification(facts: Facts): Finding[] {
  const { verification } = facts.generations[facts.current ?? ""] ?? {};
  if (verification?.status !== "failed" || verification.subject !== verifiedHardware(facts)) return [];
  if (failedGpus(facts).length + missingGpus(facts).length > 0) return [];
  return [
    finding(driftRules["verification-failed"], {
      subject: facts.current,
      expected: "verified",
      actual: "failed",
    }),
  ];
}

export function brokenFindings(facts: Facts): Finding[] {
  return [...damagedPackages(facts), ...lostLink(facts), ...failedVerification(facts)];
}
