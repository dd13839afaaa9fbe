import { createHash } from "node:crypto";
import { compareDebian } from "../../catalog/version";
import { compare, type Mismatch } from "../../model/difference";
import type { Facts } from "../../model/facts/facts";
import { driverGuard } from "../../platform/apt/driver-guard";
import { isHidden } from "../../platform/apt/packages";
import { unreadApt } from "../../platform/apt/probe/parse";
import type { Task } from "../recipe";
import type { Stack } from "../stack";

const guardFile = "/etc/apt/preferences.d/zz-gpunode-repository.pref";
const mirrorKeyring = "/usr/share/keyrings/gpunode-cuda.gpg";
const globalKeyring = "/etc/apt/trusted.gpg.d/gpunode-cuda.gpg";

/** Of the guard that release 0.1.0 wrote, which names the same packages by regular expressions. */
const earlierGuard = "8bf2f686d643543385ac270c3c2b816e3823b0b4227c9973fcddf04fefe8b791";

function isGuard(text: string): boolean {
  return text === driverGuard || createHash("sha256").update(text).digest("hex") === earlierGuard;
}

/** apt knows `signed-by` from 1.1 on. */
function hasSignedBy(os: string): boolean {
  return !/^(ubuntu1[024]\.|debian[78]$)/.test(os);
}

export function isListed(url: string, facts: Facts): boolean {
  // NVIDIA's older packages list the same folder over http, and a local one as file:/var or file:///var.
  const plain = (it: string): string => it.replace(/^[a-z]+:\/+|\/*[?#].*/g, "");
  return facts.aptSources.some((listed) => plain(listed) === plain(url));
}

function enrolment({ repository, os }: Stack): string[] {
  if (!repository) return [];
  if (repository.package) {
    const { keyring = globalKeyring, name, sha256 } = repository.package;
    return [keyring, "package", name, sha256];
  }
  if (!hasSignedBy(os)) return [globalKeyring, "mirror", `deb ${repository.url}/ /\n`];
  return [mirrorKeyring, "mirror", `deb [signed-by=${mirrorKeyring}] ${repository.url}/ /\n`];
}

function keyDifferences(stack: Stack, facts: Facts): Mismatch[] {
  const { keyrings, packages } = facts;
  const [file = ""] = enrolment(stack);
  if (unreadApt(facts, "keys").some((it) => `${file}/`.startsWith(`${it}/`))) return [];
  const deb = stack.repository?.package;
  // A newer keyring package is how NVIDIA hands out a new key. Putting the old one back would break apt.
  if (deb && keyrings[file] && compareDebian(packages[deb.name] ?? "0", deb.version) > 0) return [];
  const locked = createHash("sha256")
    .update(stack.repository?.key ?? "", "base64")
    .digest("hex");
  if (!/^\/usr\/share\/keyrings\/.*cuda|gpunode/.test(file) || keyrings[file] === locked) return [];
  return compare("file", file, "the locked key", keyrings[file] && "another key");
}

/** An old `cuda-repo` package has a CUDA release in its version, so one that is named replaces an earlier one. */
function packageDifferences({ repository }: Stack, { packages }: Facts): Mismatch[] {
  const deb = repository?.package;
  const installed = deb?.name.startsWith("cuda-repo-") ? packages[deb.name] : undefined;
  if (!deb || installed === undefined || compareDebian(installed, deb.version) >= 0) return [];
  return compare("package", deb.name, deb.version, installed);
}

export const addRepository: Task = {
  name: "repository",
  phase: "stage",
  differences: (stack, facts) => {
    if (!stack.repository) return [];
    const { url } = stack.repository;
    if (!isListed(url, facts))
      return unreadApt(facts, "sources").length > 0 ? [] : compare("file", "apt's source", url, undefined);
    const outdated = packageDifferences(stack, facts);
    // A source that the owner added is used as it is: apt refuses a second entry with another key.
    if (!facts.records.includes("repository")) return outdated;
    const guard = isHidden(guardFile, facts) ? driverGuard : facts.files[guardFile];
    return [
      ...outdated,
      ...compare("pin", guardFile, "as written", guard && (isGuard(guard) ? "as written" : "edited")),
      ...keyDifferences(stack, facts),
    ];
  },
  steps: (stack) => {
    if (!stack.repository) return [];
    const { key, location, package: deb } = stack.repository;
    return [
      {
        title: "add NVIDIA's repository",
        script: "recipes/repository/add-repository.sh",
        args: [driverGuard, key, ...enrolment(stack)],
        addsRepository: stack.repository,
        files: deb && location ? [{ ...deb, setting: "repository", location, bytes: deb.size }] : [],
        // A local installer is there twice until the generation is sealed: packed, and unpacked.
        space: { "/var": 2 * (deb?.size ?? 0) },
      },
    ];
  },
  findingCode: () => "repository-changed",
};
