// The controller's own downloads. curl and git follow its proxy variables and its certificates.
import { spawn } from "node:child_process";
import { statSync } from "node:fs";
import { mkdtemp, rename, rm } from "node:fs/promises";
import path from "node:path";
import { addressesOf, isOwnAddress } from "./addresses";

/** `isAbsent`: the server answered, and has no such file. */
export class UpstreamError extends Error {
  constructor(
    message: string,
    readonly isAbsent = false,
  ) {
    super(message);
  }
}

interface Ended {
  code: number | null;
  stdout: string;
  stderr: string;
}

function run(program: string, args: string[], input = "", signal?: AbortSignal): Promise<Ended> {
  // curl reads only the lower-case form of this one.
  const http_proxy = process.env.http_proxy ?? process.env.HTTP_PROXY;
  const child = spawn(program, args, { env: { ...process.env, http_proxy, GIT_TERMINAL_PROMPT: "0" } });
  signal?.addEventListener("abort", () => child.kill());
  const said = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const)
    child[name].setEncoding("utf8").on("data", (text: string) => (said[name] += text));
  child.stdin.on("error", () => undefined).end(input);
  return new Promise((resolve, reject) => {
    child.on("error", () => reject(new UpstreamError(`${program} is not installed on this machine.`)));
    child.on("close", (code) => resolve({ code, ...said }));
  });
}

/** Removes the password and the query, either of which may be a secret. */
export function shownUrl(url: string): string {
  return url.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "");
}

export interface Limits {
  maxBytes?: number;
  /** Whether a host may be at a loopback or link-local address. Default: any may. */
  isTrusted?: (host: string) => boolean;
}

/** curl's options that hold it to the addresses that were checked, whatever the name resolves to next. */
async function checkedAddresses(url: URL): Promise<string[]> {
  const addresses = await addressesOf(url);
  if (addresses.some(isOwnAddress))
    throw new UpstreamError(
      `${shownUrl(url.href)} is at a loopback or link-local address, and neither the fleet file nor the lock names its host.`,
    );
  if (addresses.length === 0) {
    if (Object.entries(process.env).some(([name, it]) => it && /^(https?|all)_proxy$/i.test(name))) return [];
    throw new UpstreamError(`${shownUrl(url.href)} cannot be fetched: its host cannot be resolved.`);
  }
  if (url.hostname.startsWith("[")) return [];
  const port = url.port || (url.protocol === "https:" ? 443 : 80);
  const list = addresses.map((it) => (it.includes(":") ? `[${it}]` : it)).join();
  return ["--resolve", `${url.hostname}:${port}:${list}`];
}

/** One request. Gives where it redirects to, if it does. */
async function request(url: URL, file: string, { maxBytes = Infinity, isTrusted }: Limits): Promise<string> {
  const args = [
    ..."-q -fsSL --max-redirs 0 --globoff --proto =http,https --retry 2".split(" "),
    ..."--connect-timeout 20 --speed-limit 1 --speed-time 60 -C - -K -".split(" "),
    ...["-o", file, "-w", "%{http_code} %{redirect_url}"],
    ...(isTrusted?.(url.host) === false ? await checkedAddresses(url) : []),
  ];
  const isTooLarge = (): boolean => (statSync(file, { throwIfNoEntry: false })?.size ?? 0) > maxBytes;
  const attempt = (): Promise<Ended> => {
    // Before 8.4, curl's own limit holds only where the server tells the size.
    const stop = new AbortController();
    const watch = setInterval(() => isTooLarge() && stop.abort(), 100);
    // The URL goes on standard input, since it may hold a password.
    return run("curl", args, `url = ${JSON.stringify(url.href)}\n`, stop.signal).finally(() =>
      clearInterval(watch),
    );
  };
  let ended = await attempt();
  const cannotResume = 33;
  if (ended.code === cannotResume || ended.stdout.startsWith("416")) {
    await rm(file, { force: true });
    ended = await attempt();
  }
  if (isTooLarge()) {
    await rm(file);
    throw new UpstreamError(
      `${shownUrl(url.href)} is larger than ${maxBytes / 2 ** 20} MiB, the limit for an index.`,
    );
  }
  if (ended.code === 0) return "";
  const [status = "", next = ""] = ended.stdout.split(" ");
  if (URL.canParse(next)) return next;
  const cause = ended.stderr.trim().split("\n").at(-1);
  throw new UpstreamError(
    `${shownUrl(url.href)} cannot be fetched: ${cause}`,
    /^(403|404|410)$/.test(status),
  );
}

/** Goes on from the end of `file`, where there is one and the server allows it. Each redirect is checked anew. */
export async function download(url: string, file: string, limits: Limits = {}): Promise<void> {
  const first = new URL(url);
  let at = first;
  for (let redirects = 0; redirects < 20; redirects++) {
    const next = await request(at, file, limits);
    if (next === "") return;
    at = new URL(next);
    if (at.protocol !== "https:" && at.protocol !== first.protocol)
      throw new UpstreamError(`${shownUrl(url)} cannot be fetched: it redirects to ${at.protocol}`);
    if (at.origin === first.origin && !at.username)
      [at.username, at.password] = [first.username, first.password];
  }
  throw new UpstreamError(`${shownUrl(url)} cannot be fetched: it redirects without end.`);
}

/** These options keep git from waiting for a silent server or asking a question. An ssh command of the user's own stays. */
async function gitLimits(): Promise<string[]> {
  const hasOwnSsh = process.env.GIT_SSH ?? (await run("git", ["config", "core.sshCommand"])).stdout;
  const ssh = "core.sshCommand=ssh -o BatchMode=yes -o ConnectTimeout=20 -o ServerAliveInterval=20";
  return ["http.lowSpeedLimit=1", "http.lowSpeedTime=60", ...(hasOwnSsh ? [] : [ssh])].flatMap((it) => [
    "-c",
    it,
  ]);
}

async function git(url: string, args: string[], input?: string): Promise<string> {
  // git:// has no limit of its own.
  const hour = AbortSignal.timeout(3_600_000);
  const { code, stdout, stderr } = await run("git", [...(await gitLimits()), ...args], input, hour);
  if (code === 0) return stdout;
  const cause = hour.aborted ? "it took more than an hour." : stderr.trim().split("\n")[0];
  throw new UpstreamError(`${shownUrl(url)} cannot be fetched: ${cause}`);
}

export function listRef(url: string, ref: string): Promise<string> {
  return git(url, ["ls-remote", "--", url, ref, `${ref}^{}`]);
}

/** Writes a git pack of the commit and its files, with none of its history. */
export async function packCommit(url: string, commit: string, file: string): Promise<void> {
  const clone = await mkdtemp(`${file}.`);
  const inClone = (args: string[], input?: string): Promise<string> =>
    git(url, ["--git-dir", clone, ...args], input);
  try {
    await inClone(["init", "-q", "--bare"]);
    // Not every server hands out a single commit.
    await inClone(["fetch", "-q", "--depth", "1", "--", url, commit]).catch(() =>
      inClone(["fetch", "-q", "--tags", "--", url, "+refs/heads/*:refs/heads/*"]),
    );
    const objects = await inClone(["rev-list", "--objects", "--max-count=1", commit]);
    const name = await inClone(["pack-objects", "-q", path.join(clone, "commit")], objects);
    await rename(path.join(clone, `commit-${name.trim()}.pack`), file);
  } finally {
    await rm(clone, { recursive: true, force: true });
  }
}
