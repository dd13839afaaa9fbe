// Finds the Pulumi engine, or installs one.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
// The whole Automation API takes ten times as long to load, and only the engine's process needs it.
import { PulumiCommand } from "@pulumi/pulumi/automation/cmd";
import { SemVer } from "semver";
import { cacheFolder } from "../../system/cache-folder";
import { ChecksumError, type EngineFile, unpackConda, unpackOfficial } from "./download";
import { ControllerError } from "../../system/controller-error";
import releases from "./releases.json";

interface Source {
  name: string;
  unpack(root: string, scratch: string): Promise<void>;
}

/** The oldest engine that the tests run on. */
const oldest = new SemVer("3.125.0");

/**
 * Later engines serve `PackageResolver`, which takes the path of a plugin from any caller. Before raising this, compare
 * the gRPC services in the SDK's proto folder, and run test/quick/intruder.test.ts on the new engine.
 */
export const newestSafeOnLoopback = "3.246.0";

interface Wanted {
  /** Whether other accounts will be able to reach its ports. */
  isExposed?: boolean;
  say?: (line: string) => void;
}

function engineRoot(): string {
  return path.join(cacheFolder(), "pulumi");
}

/** The engine on PATH, else the one in the cache. An engine that has the wrong version or does not start is skipped. */
async function installedEngine(isExposed: boolean): Promise<PulumiCommand | undefined> {
  for (const root of [undefined, engineRoot()]) {
    const engine = await PulumiCommand.get({ root, version: oldest }).catch(() => undefined);
    if (engine && (!isExposed || (engine.version?.compare(newestSafeOnLoopback) ?? 1) <= 0)) return engine;
  }
  return undefined;
}

/**
 * Unpacks into a temporary folder and then renames it, so that a killed or concurrent run leaves no partial install.
 */
async function install(source: Source, isExposed: boolean): Promise<PulumiCommand> {
  mkdirSync(cacheFolder(), { recursive: true });
  const scratch = mkdtempSync(`${engineRoot()}-`);
  try {
    const root = path.join(scratch, "root");
    await source.unpack(root, scratch);
    const meanwhile = await installedEngine(isExposed);
    if (meanwhile) return meanwhile;
    if (existsSync(engineRoot())) renameSync(engineRoot(), path.join(scratch, "broken"));
    renameSync(root, engineRoot());
    return await PulumiCommand.get({ root: engineRoot(), version: oldest });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** In the order in which they are tried. A source with no pinned file for the platform is left out. */
function sourcesFor(platform: string): Source[] {
  const archives: Partial<Record<string, { version: string; sha256: string }>> = releases.official.archives;
  const packages: Partial<Record<string, EngineFile>> = releases.condaForge.packages;
  const [official, condaPackage] = [archives[platform], packages[platform]];
  const sources: Source[] = [];
  if (official) {
    const { version, sha256 } = official;
    for (const server of releases.official.servers) {
      const url = `${server.replace("{version}", version)}/pulumi-v${version}-${platform}.tar.gz`;
      sources.push({
        name: "Pulumi's download",
        unpack: (...into) => unpackOfficial({ url, sha256 }, ...into),
      });
    }
  }
  if (condaPackage) {
    for (const tool of ["micromamba", "conda"])
      sources.push({ name: tool, unpack: (...into) => unpackConda(tool, condaPackage, ...into) });
  }
  return sources;
}

export async function findEngine({
  isExposed = false,
  say = console.error,
}: Wanted = {}): Promise<PulumiCommand> {
  const installed = await installedEngine(isExposed);
  if (installed) return installed;

  const platform = `${process.platform}-${process.arch}`;
  const sources = sourcesFor(platform);
  const failures = [];
  if (sources.length === 0) failures.push(`  gpunode knows no Pulumi download for ${platform}.`);
  else say(`Installing the Pulumi engine in ${engineRoot()}.`);
  for (const source of sources) {
    try {
      return await install(source, isExposed);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      // The operator must hear of this even if the next source works.
      if (error instanceof ChecksumError) say(message);
      failures.push(
        `  ${source.name}: ${code === "ENOENT" ? "not on PATH" : message.trim().split("\n").at(-1)}`,
      );
    }
  }
  throw new ControllerError(
    [
      `No Pulumi engine ${oldest} ${isExposed ? `to ${newestSafeOnLoopback}` : "or newer"} is on PATH, and none could be installed.`,
      ...failures,
      "  Install one (https://www.pulumi.com/docs/install/, or conda-forge's pulumi-core) and put `pulumi` on PATH.",
      ...(isExposed
        ? ["  If nobody else can log in to this machine, GPUNODE_PRIVATE_CONTROLLER=1 allows a newer one."]
        : []),
      "  Nothing was changed.",
    ].join("\n"),
  );
}
