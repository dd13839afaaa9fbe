// The campaign's end of tripwire.c: names the step that each moment on a node belongs to.
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { quote } from "../../system/quote";
import { loadLeanScript, loadScript } from "../../system/script";
import type { LabNode } from "../lab";
import { cached } from "../lab/cache";
import { mustRun } from "../lab/processes";
import { productScripts } from "../scripts";

export interface Moment {
  /** The title of a job's step, or the name of a script that the controller runs itself. */
  step: string;
  /** Which time this is that the step runs, from 1. */
  turn: number;
  /** Its place among the moments of that turn, from 0. */
  index: number;
  /** What is about to happen: `start`, `run dpkg` or `rename /etc/environment`. */
  action: string;
  inJob: boolean;
}

const library = "/usr/lib/gpunode-lab/tripwire.so";

export async function installTripwire(node: LabNode): Promise<void> {
  const source = path.join(__dirname, "tripwire.c");
  const built = await cached("tripwire", [fs.readFileSync(source)], (dir) =>
    mustRun(["gcc", "-O1", "-shared", "-fPIC", "-o", path.join(dir, "tripwire.so"), source]),
  );
  fs.copyFileSync(path.join(built, "tripwire.so"), node.path(library));
  fs.appendFileSync(node.path("/etc/ld.so.preload"), `${library}\n`);
}

let scripts: [name: string, quoted: string][] | undefined;

function scriptName(payload: string): string {
  scripts ??= productScripts()
    .filter((it) => !it.startsWith("ssh/"))
    .flatMap((it): [string, string][] => [
      [it, `eval ${quote(loadScript(it))}`],
      [it, ` >&2\n${loadLeanScript(it)}\n}`],
    ]);
  const known = scripts.find(([, quoted]) => payload.includes(quoted));
  return (
    known?.[0] ??
    `\`${/^eval '?(.{0,60}?)'?$/m.exec(payload)?.[1] ?? /^eval '?(.{0,60})/m.exec(payload)?.[1]}\``
  );
}

/** Waiting at every moment would be slow, so a node does it only while armed. */
export function arm(node: LabNode, isArmed: boolean): void {
  const flag = node.path("/etc/gpunode-lab/armed");
  if (isArmed) fs.writeFileSync(flag, "");
  else fs.rmSync(flag, { force: true });
}

/** A program that waits at a moment does so until `reached` has finished. This outlasts the node's restarts. */
export async function watch(node: LabNode, reached: (moment: Moment) => Promise<void>): Promise<() => void> {
  const turns = new Map<string, number>();
  const going = new Map<string, Omit<Moment, "action">>();
  const begin = (key: string, step: string, inJob: boolean): void => {
    turns.set(step, (turns.get(step) ?? 0) + 1);
    going.set(key, { step, turn: turns.get(step) ?? 1, index: 0, inJob });
  };

  function momentOf(message: string): Moment | undefined {
    const [kind = "", session = "", folder = "", ...rest] = message.split("\n");
    const text = rest.join("\n");
    // ssh/start.sh comes before every script, and is no step of its own.
    if (kind === "script" && text.includes("unset starter\n") && !text.includes(":begin;")) return undefined;
    if (kind === "script") begin(session, scriptName(text), false);
    else if (folder && !going.has(folder)) {
      begin(folder, fs.readFileSync(node.path(`${path.dirname(folder)}/title`), "utf8"), true);
    }
    const step = going.get(folder || session);
    if (!step) return undefined;
    const moment = { ...step, action: step.index === 0 ? "start" : `${kind} ${text}` };
    step.index++;
    return moment;
  }

  const server = net.createServer({ allowHalfOpen: true }, (socket) => {
    let message = "";
    socket.setEncoding("utf8").on("data", (text) => (message += text));
    // The program may have been killed while it waited.
    socket.on("error", () => undefined);
    socket.on("end", () => {
      const moment = momentOf(message);
      if (moment) void reached(moment).finally(() => socket.destroy());
      else socket.destroy();
    });
  });
  // A socket's path may have only 108 bytes.
  const folder = fs.openSync(node.path("/etc/gpunode-lab"), "r");
  await once(server.listen({ path: `/proc/self/fd/${folder}/tripwire`, writableAll: true }), "listening");
  return () => {
    server.close();
    fs.closeSync(folder);
  };
}
