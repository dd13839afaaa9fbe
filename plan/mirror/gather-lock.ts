// Gathers what the lock and the fleet file name, with no word with any node.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { repositoryArch } from "../../catalog/os";
import type { Lock, LockSection } from "../../fleet/lock";
import { type Answer, isOnNetwork } from "../../mirror/download-source";
import type { Gatherer } from "../../mirror/gatherer";
import type { Pin, PinnedPackage } from "../../model/pins";
import type { Settings } from "../../model/settings";
import { kinds } from "../../recipes/apps/kinds";
import { gitUrlInWish } from "../../recipes/build/resolve-source";
import { nvidiaKeyringUrl } from "../../recipes/repository/resolve";

type PackagePins = {
  [P in "driver" | "cuda" | "cudnn" | "openblas" | "nccl"]?: { from?: string } & PackagesOfPin;
};

interface PackagesOfPin {
  version?: string;
  packages?: (PinnedPackage | string)[];
  fabricManager?: PinnedPackage[];
  demoSuite?: PinnedPackage;
}

function packagesOf({ packages = [], fabricManager = [], demoSuite }: PackagesOfPin): PinnedPackage[] {
  return [...packages, ...fabricManager, demoSuite].filter((it) => typeof it === "object");
}

/** Of a stack. */
export function pinnedPackages({ driver, cuda, cudnn, openblas, nccl }: PackagePins): PinnedPackage[] {
  return [driver, cuda, cudnn, openblas, nccl].flatMap((it) => (it ? packagesOf(it) : []));
}

function reasonsOf(answers: Answer[]): string[] {
  return answers.flatMap((it) => (it.file === undefined ? it.reason : []));
}

/** Each package's URL, by its checksum. The lock vouches for the files, and the node's apt for the index. */
async function readIndex(url: string, gatherer: Gatherer): Promise<Map<string, string> | string> {
  for (const name of ["InRelease", "Release", "Release.gpg"]) await gatherer.find({ url: `${url}/${name}` });
  const [packed, plain] = [`${url}/Packages.gz`, `${url}/Packages`];
  const first = await gatherer.find({ url: packed });
  const answer = first.file === undefined ? await gatherer.find({ url: plain }) : first;
  if (answer.file === undefined) return answer.reason;
  const bytes = readFileSync(answer.file);
  let text: string;
  try {
    text = (answer === first ? gunzipSync(bytes) : bytes).toString();
  } catch {
    return `${packed} is not a package index.`;
  }
  const field = (stanza: string, name: string): string =>
    new RegExp(`^${name}: (\\S+)`, "m").exec(stanza)?.[1] ?? "";
  return new Map(text.split("\n\n").map((it) => [field(it, "SHA256"), `${url}/${field(it, "Filename")}`]));
}

export interface LockGaps {
  /** Why something that should be there is not. */
  failures: string[];
  /** Packages that only a node's apt can find. */
  unlocated: string[];
}

async function gatherPackages(target: LockSection, gatherer: Gatherer, gaps: LockGaps): Promise<void> {
  const { driver = [], cuda = [], cudnn = [], openblas = [], nccl = [], repository = [] } = target;
  const pins: ({ from?: string } & PackagesOfPin)[] = [
    ...driver,
    ...cuda,
    ...cudnn,
    ...openblas,
    ...nccl,
  ].map(({ pin }) => pin);
  const urls = repository.map(({ pin }) => pin.url).filter((it) => it.startsWith("http"));
  let indexes: Map<string, string>[] | undefined;
  for (const pin of pins) {
    for (const { name, version, sha256 } of packagesOf(pin)) {
      if (await gatherer.keeps(sha256)) continue;
      if (pin.from === "distribution") {
        gaps.unlocated.push(`${name} ${version}`);
        continue;
      }
      if (!indexes) {
        const read = await Promise.all(urls.map((url) => readIndex(url, gatherer)));
        gaps.failures.push(...read.filter((it) => typeof it === "string"));
        indexes = read.filter((it) => typeof it !== "string");
      }
      const url = indexes.map((it) => it.get(sha256)).find(Boolean);
      if (url) gaps.failures.push(...reasonsOf([await gatherer.find({ url, sha256 })]));
      // A local installer holds its own packages.
      else if (indexes.length === repository.length)
        gaps.failures.push(`The repository no longer offers ${name} ${version}.`);
    }
  }
}

/** The package that enrols the repository. */
function enrolmentUrl(name: string, wish: string, pin: Pin<"repository">): string | undefined {
  const [os = "", machine = ""] = name.split(" ");
  if (!pin.package) return undefined;
  return wish === "nvidia" ? nvidiaKeyringUrl(os, repositoryArch(machine) ?? "") : wish.split(" ")[0];
}

function filesOf({ cuda, cudnn, openblas, apps }: Settings): { location: string; sha256: string }[] {
  const sources = [
    openblas.from === "source" ? openblas.source : undefined,
    ...apps.map((it) => it.source ?? kinds[it.kind].defaultSource),
  ];
  const downloads = apps.flatMap((it) => kinds[it.kind].downloads?.(it.options) ?? []);
  return [cuda, cudnn, ...sources, ...downloads].filter((it) => it !== undefined && "sha256" in it);
}

export async function gatherLock(lock: Lock, settings: Settings[], gatherer: Gatherer): Promise<LockGaps> {
  const gaps: LockGaps = { failures: [], unlocated: [] };
  const answers: Answer[] = [];
  const fetch = async (url: string | undefined, sha256?: string): Promise<void> => {
    if (url && /^https?:/.test(url)) answers.push(await gatherer.find({ url, sha256 }));
  };
  for (const [name, target] of Object.entries(lock.targets)) {
    for (const { wish, pin } of target.repository ?? [])
      await fetch(enrolmentUrl(name, wish, pin), pin.package?.sha256);
    await gatherPackages(target, gatherer, gaps);
    for (const { wish, pin } of [...(target.openblas ?? []), ...(target.apps ?? [])]) {
      const url = gitUrlInWish(wish);
      if ("source" in pin && pin.source.kind === "git" && url && isOnNetwork(url))
        answers.push(await gatherer.findCheckout(url, pin.source.commit));
    }
  }
  for (const { location, sha256 } of settings.flatMap(filesOf)) await fetch(location, sha256);
  return {
    failures: [...new Set([...gaps.failures, ...reasonsOf(answers)])],
    unlocated: [...new Set(gaps.unlocated)],
  };
}
