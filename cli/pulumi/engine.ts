// Finds the Pulumi engine, or installs one.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import path from "node:path";
import { PulumiCommand } from "@pulumi/pulumi/automation";
import { SemVer } from "semver";
import { cacheFolder } from "../../node/cache-folder";
import { ChecksumError, type EngineFile, unpackConda, unpackOfficial } from "./engine-download";
import { EngineError } from "./engine-error";
import releases from "./engine-releases.json";

interface Source {
  name: string;
  unpack(root: string, scratch: string): Promise<void>;
}

/** The oldest that the tests run on. */
const oldest = new SemVer("3.125.0");

function engineRoot(): string {
  return path.join(cacheFolder(), "pulumi");
}

/** The engine on PATH, else the one in our cache. One that is too old or does not start is passed over. */
async function installedEngine(): Promise<PulumiCommand | undefined> {
  for (const root of [undefined, engineRoot()]) {
    const engine = await PulumiCommand.get({ root, version: oldest }).catch(() => undefined);
    if (engine) return engine;
  }
  return undefined;
}

/** Installs beside the cache's engine and renames, so that a killed or concurrent install leaves no half. */
async function install(source: Source): Promise<PulumiCommand> {
  mkdirSync(cacheFolder(), { recursive: true });
  const scratch = mkdtempSync(`${engineRoot()}-`);
  try {
    const root = path.join(scratch, "root");
    await source.unpack(root, scratch);
    const meanwhile = await installedEngine();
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
  const { version, servers } = releases.official;
  const checksums: Partial<Record<string, string>> = releases.official.sha256;
  const packages: Partial<Record<string, EngineFile>> = releases.condaForge.packages;
  const [sha256, condaPackage] = [checksums[platform], packages[platform]];
  const sources: Source[] = [];
  if (sha256) {
    for (const server of servers) {
      const archive = { url: `${server}/pulumi-v${version}-${platform}.tar.gz`, sha256 };
      sources.push({ name: "Pulumi's download", unpack: (...into) => unpackOfficial(archive, ...into) });
    }
  }
  if (condaPackage) {
    for (const tool of ["micromamba", "conda"])
      sources.push({ name: tool, unpack: (...into) => unpackConda(tool, condaPackage, ...into) });
  }
  return sources;
}

export async function findEngine(say: (line: string) => void = console.error): Promise<PulumiCommand> {
  const installed = await installedEngine();
  if (installed) return installed;

  const platform = `${process.platform}-${process.arch}`;
  const sources = sourcesFor(platform);
  const failures = [];
  if (sources.length === 0) failures.push(`  gpunode has the checksum of no engine for ${platform}.`);
  else say(`Installing the Pulumi engine in ${engineRoot()}.`);
  for (const source of sources) {
    try {
      return await install(source);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      // The operator must hear of this even if the next source works.
      if (error instanceof ChecksumError) say(message);
      failures.push(
        `  ${source.name}: ${code === "ENOENT" ? "not on PATH" : message.trim().split("\n").at(-1)}`,
      );
    }
  }
  throw new EngineError(
    [
      `No Pulumi engine ${oldest} or newer is on PATH, and none could be installed.`,
      ...failures,
      "  Install one (https://www.pulumi.com/docs/install/, or conda-forge's pulumi-core) and put `pulumi` on PATH.",
      "  Nothing was changed.",
    ].join("\n"),
  );
}
