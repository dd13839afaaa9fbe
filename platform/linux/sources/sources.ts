// Asks a node what its package sources hold. All of it is read-only.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { type Answer, type DownloadSource, isOnNetwork } from "../../../mirror/download-source";
import { Relay } from "../../../mirror/relay";
import { delivery } from "../../../mirror/upload";
import type { BeatenPin } from "../../../model/facts/apt";
import type { Repository } from "../../../model/packages";
import { MirrorError, SourceError } from "../../../model/refusal";
import { isOnController, type Location } from "../../../model/source";
import { packageArgument, type Step } from "../../../model/step";
import { type Connection, type RunOptions, type RunResult, SshError } from "../../../ssh/connection";
import { withOptions } from "../../../ssh/with-options";
import { presentable } from "../../../system/sanitise";
import { loadScript } from "../../../system/script";
import { TaggedLines } from "../../../system/tagged-lines";
import { driverGuard } from "../../apt/driver-guard";
import { type PackageIndex, parsePackageIndex } from "../../apt/package-index";
import { readBeatenPins } from "../../apt/probe/parse";
import { proxyEnvironment } from "../proxy";

export interface DryRun {
  downloads: { name: string; version: string; bytes: number }[];
  /** The installed packages that it moves to another version, or that a driver change removes. */
  replaced: { name: string; from: string; to?: string }[];
  beatenPins: BeatenPin[];
}

function modeOf(steps: Step[]): string {
  const change = steps[0]?.changesDriver;
  if (change) return `${change.from} ${change.to}`;
  return steps.some((step) => step.touchesDriver) ? "driver" : "no-driver";
}

function aptArguments({ installs = [] }: Step): string {
  return installs.map((it) => (typeof it === "string" ? it : `${it.name}=${it.version}`)).join(" ");
}

/** What a repository's .deb would set up. */
export interface RepositoryPackage {
  name: string;
  version: string;
  sha256: string;
  size: number;
  url: string;
  /** Its sources line's `signed-by`. */
  keyring?: string;
  keys: Buffer[];
}

/** A local installer of several gigabytes may have to be fetched first. */
const timeoutMs = 3_600_000;

export class Sources {
  constructor(
    private readonly connection: Connection,
    private readonly proxy: string | undefined,
    private readonly supply?: DownloadSource,
    /** apt's files that the login may not read. With any, apt is run as root. */
    private readonly closed: string[] = [],
  ) {}

  private async run(script: string, options: RunOptions, connection = this.connection): Promise<string> {
    // Filling a mirror takes as long as its downloads do.
    const limit = this.supply?.isFilling ? 0 : timeoutMs;
    const run = (env: RunOptions["env"]): Promise<RunResult> =>
      connection.run(loadScript(script), { ...options, env, timeoutMs: limit });
    const result = this.supply
      ? await this.served(connection, this.supply, options.args, (env) => run({ ...env, ...options.env }))
      : await run(proxyEnvironment(this.proxy));
    if (result.code !== 0) throw new SourceError(presentable(result.stderr).trim());
    return result.stdout;
  }

  /** Without sudo it tries as the login, since a closed file, such as another source's password, may not matter. */
  private async runApt(script: string, options: RunOptions): Promise<string> {
    if (this.closed.length === 0) return this.run(script, options);
    try {
      await this.connection.run("true", { sudo: true });
    } catch (error) {
      if (!(error instanceof SshError && error.kind === "sudo")) throw error;
      const why = `Only root can read ${presentable(this.closed.slice(0, 3).join(", "))}. ${error.message}`;
      const lacksSources = this.closed.some((it) => /^\/etc\/apt($|\/sources)/.test(it));
      if (lacksSources && options.args?.[0] !== "repository") throw new SourceError(why);
      return this.run(script, options).catch((failure: Error) => {
        if (failure instanceof SourceError) failure.message += `\n${why}`;
        throw failure;
      });
    }
    return this.run(script, options, withOptions(this.connection, { sudo: true }));
  }

  private async served(
    connection: Connection,
    supply: DownloadSource,
    urls: RunOptions["args"],
    run: (env: RunOptions["env"]) => Promise<RunResult>,
  ): Promise<RunResult> {
    const relay = new Relay(connection, supply, "plan", urls);
    try {
      const result = await run(await relay.open());
      if (relay.faults.size > 0) throw new MirrorError([...relay.faults.values()], supply);
      if (result.code === 0 || relay.misses.size === 0) return result;
      // A repository may well have no InRelease, so what was missed is told beside the script's own words.
      const said = presentable(result.stderr).trim().split("\n");
      const missed = [...relay.misses].filter((it) => !said.some((line) => line.includes(it)));
      const fix = said.some((line) => line.includes(supply.fix)) ? [] : [supply.fix];
      return { ...result, stderr: [...said, ...missed.slice(0, 4), ...fix].join("\n") };
    } finally {
      await relay.close();
    }
  }

  /** With a mirror, it must hold the steps' files and commits. `rehearse` does the same for their packages. */
  async requireFiles(steps: Step[]): Promise<void> {
    const { supply } = this;
    if (!supply) return;
    const answers: Answer[] = [];
    for (const { files = [], checkout } of steps) {
      for (const { location: url, sha256 } of files)
        if (/^https?:/.test(url)) answers.push(await supply.find({ url, sha256 }));
      if (checkout && isOnNetwork(checkout.url))
        answers.push(await supply.findCheckout(checkout.url, checkout.commit));
    }
    const reasons = answers.flatMap((it) => (it.file === undefined ? it.reason : []));
    if (reasons.length > 0) throw new MirrorError(reasons, supply);
  }

  /** A local installer's index is inside its package, until that is installed. */
  private reach({ url, key, location }: Repository, isEnrolled: boolean): RunOptions & { args: string[] } {
    if (isEnrolled || !url.startsWith("file:") || location === undefined) return { args: [url, key, ""] };
    const { argument, stdin } = delivery(location);
    return { args: [url, key, argument], stdin };
  }

  async readKey(location: Location): Promise<Buffer> {
    if (isOnController(location)) return readFileSync(location);
    return Buffer.from(await this.run("platform/linux/sources/read-key.sh", { args: [location] }), "base64");
  }

  async readRepositoryPackage(location: Location): Promise<RepositoryPackage> {
    const { argument, stdin } = delivery(location);
    const lines = new TaggedLines(
      await this.run("platform/apt/plan/read-repository-package.sh", { args: [argument], stdin }),
    );
    const line = lines.first("deb") ?? "";
    const url = /(?:^|\s)((?:https?|file):\S+?)\/*\s+\.?\/\s*$/.exec(line)?.[1];
    if (url === undefined) throw new SourceError("The package adds no flat apt repository, as NVIDIA's do.");
    return {
      name: lines.first("name") ?? "",
      version: lines.first("version") ?? "",
      sha256: lines.first("sha256") ?? "",
      size: Number(lines.first("size")),
      url: url.replace(/^file:\/+/, "file:/"),
      keyring: /signed-by=(\/[^\s\]]+)/.exec(line)?.[1],
      keys: lines.all("key").map((key) => Buffer.from(key, "base64")),
    };
  }

  async readRepository(repository: Repository, isEnrolled: boolean): Promise<PackageIndex> {
    const { args, stdin } = this.reach(repository, isEnrolled);
    return parsePackageIndex(
      await this.runApt("platform/apt/plan/read-index.sh", { args: ["repository", ...args], stdin }),
    );
  }

  async readDistribution(): Promise<PackageIndex> {
    return parsePackageIndex(
      await this.runApt("platform/apt/plan/read-index.sh", { args: ["distribution"] }),
    );
  }

  /** Has apt solve the steps' packages. A step that changes the driver is rehearsed alone. */
  async dryRun(steps: Step[], toEnrol: Repository | undefined): Promise<DryRun> {
    const installs = steps.flatMap((step) => step.installs ?? []);
    const unpacks = steps.flatMap((step) => step.unpacks ?? []);
    if (installs.length + unpacks.length === 0) return { downloads: [], replaced: [], beatenPins: [] };
    const { args, stdin } = toEnrol ? this.reach(toEnrol, false) : { args: ["", "", ""], stdin: undefined };
    const output = await this.runApt("platform/apt/plan/dry-run.sh", {
      stdin,
      env: { GPUNODE_STEPS: steps.map(aptArguments).join("\n") },
      args: [
        ...args,
        driverGuard,
        modeOf(steps),
        unpacks.map(({ name, version, sha256 }) => `${name}=${version} ${sha256}`).join("\n"),
        ...installs.map(packageArgument),
      ],
    });
    const lines = new TaggedLines(presentable(output));
    return {
      downloads: [
        ...lines
          .words("download")
          .map(([name = "", version = "", size]) => ({ name, version, bytes: Number(size) })),
        ...unpacks.map(({ name, version, size }) => ({ name, version, bytes: size })),
      ],
      replaced: lines
        .words("replace")
        .map(([name = "", from = "", to]) => ({ name, from, to: to === "-" ? undefined : to })),
      beatenPins: readBeatenPins(lines),
    };
  }

  /** The checksum of a folder on the node. */
  async readFolder(location: Location): Promise<string> {
    return (
      await this.run("platform/linux/sources/read-folder.sh", { args: [location.replace(/^file:\/\//, "")] })
    ).trim();
  }

  /** What `git ls-remote` says. The controller asks where the node has no git yet. */
  private async listRef(url: string, ref: string): Promise<{ stdout: string; stderr: string }> {
    if (this.supply && isOnNetwork(url)) {
      const answer = await this.supply.findRef(url, ref);
      if (answer.file === undefined)
        throw new MirrorError([`${ref} of ${url}: ${answer.reason}`], this.supply);
      return { stdout: readFileSync(answer.file, "utf8"), stderr: "" };
    }
    const script = loadScript("platform/linux/sources/list-ref.sh");
    const env = { ...proxyEnvironment(this.proxy), GPUNODE_URL: url };
    const onNode = await this.connection.run(script, { args: [ref], env });
    const commandNotFound = 127;
    if (onNode.code !== commandNotFound) return onNode;
    const options = { env: { ...process.env, ...env }, timeout: 60_000 };
    return promisify(execFile)("/bin/sh", ["-c", script, "sh", ref], options).catch(
      ({ code, stderr }: { code?: unknown; stderr?: string }) => ({
        stdout: "",
        stderr:
          code === commandNotFound ? "git is not installed." : stderr || "git got no answer in a minute.",
      }),
    );
  }

  /** The commit that a tag or branch names. */
  async findCommit(url: string, ref: string): Promise<string> {
    if (/^[0-9a-f]{40}$/.test(ref)) return ref;
    const { stdout, stderr } = await this.listRef(url, ref);
    const refs = new Map(
      [...stdout.matchAll(/^([0-9a-f]{40,64})\t(\S+)$/gm)].map(([, commit, name]) => [name, commit]),
    );
    // An annotated tag is an object of its own, and ^{} is the commit behind it.
    const commit = [`refs/tags/${ref}^{}`, `refs/tags/${ref}`, `refs/heads/${ref}`, ref]
      .map((it) => refs.get(it))
      .find(Boolean);
    if (commit) return commit;
    throw new SourceError(presentable(stderr).trim() || `It has no tag or branch named ${ref}.`);
  }
}
