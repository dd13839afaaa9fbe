// Compiling is a third of a short command's time, so V8's compiled code is kept between runs.
// Node.js 22 can do that itself. For Node.js 20 there is v8-compile-cache, but it breaks `import()`.
import { mkdirSync, readFileSync, statSync } from "node:fs";
import Module, { createRequire } from "node:module";
import path from "node:path";
import { deserialize, serialize, setFlagsFromString } from "node:v8";
import { Script } from "node:vm";
import { crc32 } from "node:zlib";
import { replaceFile } from "../../disk/replace-file";
import { cacheFolder } from "../../node/cache-folder";

/** By the name and the checksum of the source: V8 itself compares no more than its length. */
type Codes = Map<string, Buffer>;

interface Loader {
  _compile(this: Module, source: string, file: string, format?: string): unknown;
}

const sumLength = 8;
const sumOf = (data: string | Buffer): string => crc32(data).toString(16).padStart(sumLength, "0");

/** The cache only saves time, so no trouble with it may reach the user. */
function orNothing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

/** V8 runs what it is given, so a file that is damaged, or another user's, counts as none. */
function read(file: string): Codes | undefined {
  if (statSync(file).uid !== process.getuid?.()) return undefined;
  const stored = readFileSync(file);
  const body = stored.subarray(sumLength);
  return sumOf(body) === stored.toString("latin1", 0, sumLength) ? (deserialize(body) as Codes) : undefined;
}

function write(file: string, scripts: Map<string, Script>): void {
  mkdirSync(path.dirname(file), { recursive: true });
  const body = serialize(new Map([...scripts].map(([key, script]) => [key, script.createCachedData()])));
  replaceFile(file, Buffer.concat([Buffer.from(sumOf(body)), body]), 0o600);
}

function loadThrough(file: string): void {
  const codes = orNothing(() => read(file));
  const scripts = new Map<string, Script>();
  let [isStale, isStarting] = [false, true];
  const loader = Module.prototype as unknown as Loader;
  const original = loader._compile;
  loader._compile = function (source, filename, format) {
    if (!isStarting && !filename.includes("/node_modules/ssh2/"))
      return original.call(this, source, filename, format);
    const key = `${filename} ${sumOf(source)}`;
    const cachedData = codes?.get(key);
    // A `Script` cannot import, and an ES module is no valid one.
    const script = source.includes("import(")
      ? undefined
      : orNothing(() => new Script(Module.wrap(source), { filename, cachedData }));
    if (!script) return original.call(this, source, filename, format);
    scripts.set(key, script);
    isStale ||= !cachedData || script.cachedDataRejected === true;
    const require = Object.assign((id: string) => this.require(id), createRequire(filename));
    const body = script.runInThisContext() as (...args: unknown[]) => unknown;
    return body.call(this.exports, this.exports, require, this, filename, path.dirname(filename));
  };
  // What else loads later, such as Pulumi's SDK, is for long runs, and would only make the file slow to read.
  setImmediate(() => (isStarting = false));
  // At the end, when the functions that the run needed have been compiled too.
  process.on("exit", () => isStale && orNothing(() => write(file, scripts)));
}

/** For the commands that are run often and end soon. It must come before they are loaded. */
export function cacheCompiledCode(command = ""): void {
  const folder =
    ["audit", "plan", "up"].includes(command) && orNothing(() => path.join(cacheFolder(), "compiled"));
  if (!folder) return;
  const { enableCompileCache } = Module as { enableCompileCache?: (folder: string) => unknown };
  if (enableCompileCache) enableCompileCache(folder);
  // Other releases have other flags.
  else if (process.versions.node.startsWith("20.")) {
    // In a run of a few seconds, V8's optimizing compiler spends more than it saves on all but the hottest code.
    setFlagsFromString("--interrupt-budget=2000000");
    // Nearly all that the start makes is kept, so collecting it again and again while the heap grows frees nothing.
    setFlagsFromString("--semi-space-growth-factor=16");
    loadThrough(path.join(folder, command));
  }
}
