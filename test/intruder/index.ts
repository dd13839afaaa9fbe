// Another account on the controller, during a run in the lab. It reaches only the ports and sockets of that run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import type { AddressInfo } from "node:net";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stackProperties } from "../../provider/properties";
import { family } from "../campaign/controller";
import type { Lab } from "../lab";
import { labEngine } from "../lab/engine";
import { type Command, mustRun } from "../lab/processes";
import { stackWith } from "../unit/pulumi/plans";

export type Attack =
  "provider" | "relay" | "plugin" | "installed" | "dynamic" | "download" | "program" | "sockets";

function linesOf(table: string, pid: number | "self"): string[][] {
  const lines = fs.readFileSync(`/proc/${pid}/net/${table}`, "utf8").trim().split("\n");
  return lines.slice(1).map((line) => line.trim().split(/\s+/));
}

/** What a process and its children listen on. `hidden` counts the ports in another network namespace. */
function listeners(root: number) {
  const found = { ports: [] as number[], sockets: [] as string[], hidden: 0 };
  const reachable = new Set(linesOf("tcp", "self").map((it) => it[9]));
  for (const pid of family(root)) {
    try {
      const links = fs.readdirSync(`/proc/${pid}/fd`).map((it) => fs.readlinkSync(`/proc/${pid}/fd/${it}`));
      const isOwn = (inode?: string) => links.includes(`socket:[${inode}]`);
      for (const it of linesOf("tcp", pid).filter((it) => it[3] === "0A" && isOwn(it[9]))) {
        if (reachable.has(it[9])) found.ports.push(parseInt(String(it[1]?.split(":")[1]), 16));
        else found.hidden++;
      }
      for (const it of linesOf("unix", pid)) if (isOwn(it[6]) && it[7]) found.sockets.push(it[7]);
    } catch {
      // It has ended meanwhile.
    }
  }
  return found;
}

function writeProgram(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
}

/**
 * The environment of an operator who has other plugins: on PATH, installed, and beside the engine as in Pulumi's own
 * download. Each only makes a mark when it is started.
 */
async function withPlugins(
  env: NodeJS.ProcessEnv,
  folder: string,
  marks: string,
): Promise<NodeJS.ProcessEnv> {
  const home = path.join(folder, "home");
  writeProgram(path.join(folder, "path/pulumi-resource-ambient"), `touch ${marks}/plugin`);
  writeProgram(path.join(folder, "engine/pulumi-resource-pulumi-nodejs"), `touch ${marks}/dynamic`);
  writeProgram(
    path.join(home, "plugins/resource-installed-v1.0.0/pulumi-resource-installed"),
    `touch ${marks}/installed`,
  );
  const engine = path.join(folder, "engine/pulumi");
  if (!fs.existsSync(engine)) fs.copyFileSync(path.join(await labEngine(), "pulumi"), engine);
  return { ...env, PULUMI_HOME: home, PATH: `${folder}/engine:${folder}/path:${env.PATH}` };
}

/** A PATH on which `unshare` fails, as it does on Ubuntu 24.04 for anyone but root. */
export function withoutNamespaces(lab: Lab): NodeJS.ProcessEnv {
  const folder = path.join(lab.dir, "no-namespaces");
  const refusal = "unshare: write failed /proc/self/uid_map: Operation not permitted";
  writeProgram(path.join(folder, "unshare"), `echo '${refusal}' >&2; exit 1`);
  return { ...lab.env, PATH: `${folder}:${lab.env.PATH}` };
}

/**
 * Starts `command`, which must have work for node1, and makes the attacks while it waits for the node's lock. Then it
 * lets the run end. `obeyed` names each request that made the operator's account do something.
 */
export async function intrude(
  lab: Lab,
  [program, ...args]: Command,
  env: NodeJS.ProcessEnv,
  attacks: Attack[],
) {
  const node = lab.node("node1");
  const marks = path.join(lab.dir, "marks");
  fs.rmSync(marks, { recursive: true, force: true });
  fs.mkdirSync(marks, { mode: 0o700 });
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "intruder-"));
  fs.chmodSync(scratch, 0o777);
  const downloads = http.createServer((_, response) => {
    fs.writeFileSync(path.join(marks, "download"), "");
    response.writeHead(404).end();
  });
  await once(downloads.listen(0, "127.0.0.1"), "listening");
  await node.root(`mkdir -p /var/lib/gpunode; touch /run/hold; exec 9>>/var/lib/gpunode/operator.lock; flock 9
    echo tester >&9; setsid sh -c 'while [ -e /run/hold ]; do sleep 0.1; done' </dev/null >/dev/null 2>&1 &`);

  const run = spawn(program, args, {
    cwd: lab.dir,
    env: await withPlugins(env, path.join(lab.dir, "plugins"), marks),
  });
  let output = "";
  for (const stream of [run.stdout, run.stderr]) stream.on("data", (text) => (output += text));
  const ended = once(run, "close");
  try {
    while (!output.includes("waiting for the run of")) {
      if (run.exitCode !== null) throw new Error(`The run ended before it came to the node:\n${output}`);
      await sleep(50);
    }
    const found = listeners(Number(run.pid));
    const downloadUrl = `http://127.0.0.1:${(downloads.address() as AddressInfo).port}`;
    const given = {
      ...found,
      marks,
      scratch,
      downloadUrl,
      stack: stackProperties(stackWith("12.4.1")).__stack,
    };
    const answers: string[] = [];
    for (const attack of attacks) {
      const script = path.join(__dirname, "requests.js");
      answers.push(
        ...JSON.parse(await mustRun([process.execPath, script, JSON.stringify({ ...given, attack })])),
      );
    }
    await node.root("rm /run/hold");
    const [code] = await ended;
    return { ...found, answers, obeyed: fs.readdirSync(marks).sort(), code, output };
  } finally {
    run.kill();
    downloads.close();
    fs.rmSync(scratch, { recursive: true });
  }
}

/** A request that the engine refuses may end its run, so each of these needs a run of its own. */
export const engineAttacks: Attack[] = ["relay", "plugin", "installed", "dynamic", "download"];

/** Gives the next `up` something to repair on node1. */
export async function breakNode(lab: Lab): Promise<void> {
  await lab.node("node1").root("rm -f /etc/profile.d/zz-gpunode.sh");
}
