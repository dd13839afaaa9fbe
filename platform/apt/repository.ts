// Adds NVIDIA's repository to apt's sources, and tells whether it is still as gpunode added it.
import { createHash } from "node:crypto";
import { compare, type Mismatch } from "../../model/difference";
import type { Facts } from "../../model/facts/facts";
import { isListed } from "../../model/facts/packages";
import type { Repository } from "../../model/packages";
import type { Step } from "../../model/step";
import { driverGuard } from "./driver-guard";
import { isHidden } from "./packages";
import { unread } from "./probe/parse";
import { compareDebian } from "./version";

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

/** The arguments of add-repository.sh from KEY_FILE on. */
function setupArguments(repository: Repository, os: string): string[] {
  if (repository.package) {
    const { keyring = globalKeyring, name, sha256 } = repository.package;
    return [keyring, "package", name, sha256];
  }
  if (!hasSignedBy(os)) return [globalKeyring, "mirror", `deb ${repository.url}/ /\n`];
  return [mirrorKeyring, "mirror", `deb [signed-by=${mirrorKeyring}] ${repository.url}/ /\n`];
}

function keyDifferences(repository: Repository, os: string, facts: Facts): Mismatch[] {
  const { keyrings, packages } = facts;
  const [file = ""] = setupArguments(repository, os);
  if (unread(facts, "keys").some((it) => `${file}/`.startsWith(`${it}/`))) return [];
  const deb = repository.package;
  // A newer keyring package is how NVIDIA hands out a new key. Putting the old one back would break apt.
  if (deb && keyrings[file] && compareDebian(packages[deb.name] ?? "0", deb.version) > 0) return [];
  const locked = createHash("sha256").update(repository.key, "base64").digest("hex");
  if (!/^\/usr\/share\/keyrings\/.*cuda|gpunode/.test(file) || keyrings[file] === locked) return [];
  return compare("file", file, "the locked key", keyrings[file] && "another key");
}

/** An old `cuda-repo` package has a CUDA release in its version, so one that is named replaces an earlier one. */
function packageDifferences(repository: Repository, { packages }: Facts): Mismatch[] {
  const deb = repository.package;
  const installed = deb?.name.startsWith("cuda-repo-") ? packages[deb.name] : undefined;
  if (!deb || installed === undefined || compareDebian(installed, deb.version) >= 0) return [];
  return compare("package", deb.name, deb.version, installed);
}

export function repositoryDifferences(repository: Repository, os: string, facts: Facts): Mismatch[] {
  const { url } = repository;
  if (!isListed(url, facts))
    return unread(facts, "sources").length > 0 ? [] : compare("file", "apt's source", url, undefined);
  const outdated = packageDifferences(repository, facts);
  // A source that gpunode did not add is used as it is: apt refuses a second entry with another key.
  if (!facts.records.includes("repository")) return outdated;
  const guard = isHidden(guardFile, facts) ? driverGuard : facts.files[guardFile];
  return [
    ...outdated,
    ...compare("pin", guardFile, "as written", guard && (isGuard(guard) ? "as written" : "edited")),
    ...keyDifferences(repository, os, facts),
  ];
}

export function addRepository(repository: Repository, os: string): Pick<Step, "script" | "args"> {
  const args = [driverGuard, repository.key, ...setupArguments(repository, os)];
  return { script: "platform/apt/steps/add-repository.sh", args };
}
