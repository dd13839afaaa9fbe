// gpunode's contenders, and the proof that they look at every node.
import fs from "node:fs";
import path from "node:path";
import { outputOf } from "../test/lab/processes";
import { type Contender, requireEvery } from "./contender";
import { type BenchFleet, nextCuda } from "./fleet";
import { persisting, socketsOf } from "./openssh";

/** `up` needs no --yes while it has nothing to do, and without it can change no node. */
const commands = { audit: ["audit", "--json"], up: ["up", "--json"] };

function namesWith(status: string, document: string): string[] {
  const { nodes } = JSON.parse(document) as { nodes: { name: string; status: string }[] };
  return nodes.filter((it) => it.status === status).map(({ name }) => name);
}

/** The same audit for a user whose config keeps logins open, and who has one to each node. */
function overWarmSockets(fleet: BenchFleet, forks: number, audit: Contender): Contender {
  const { lab, names } = fleet;
  const config = path.join(lab.dir, "ssh_config");
  const original = fs.readFileSync(config, "utf8");
  const sockets = socketsOf(fleet, forks);
  const logins = (name: string): number =>
    fs.readFileSync(lab.node(name).path("/var/log/sshd.log"), "utf8").split("Accepted ").length;
  let before: number[] = [];
  return {
    ...audit,
    async before() {
      await sockets.open();
      fs.writeFileSync(config, `${persisting.join("\n")}\n${original}`);
      before = names.map(logins);
    },
    async after() {
      fs.writeFileSync(config, original);
      await sockets.close();
    },
    async check(result) {
      await audit.check(result);
      requireEvery(
        names,
        names.filter((name, i) => logins(name) === before[i]),
        "read over the open login",
      );
    },
  };
}

export function gpunodeContenders(
  fleet: BenchFleet,
  forks: number,
): Record<"audit" | "warm" | "up" | "upgrade", Contender> {
  const { lab, names } = fleet;
  const ending = (status: string, args: string[]): Contender => ({
    command: ["gpunode", ...args],
    check: ({ stdout }) => requireEvery(names, namesWith(status, stdout), status),
  });
  const upgrade = ending("verified", ["upgrade", "--cuda", nextCuda, "--yes", "--json"]);
  const hasMoved = (name: string): boolean =>
    lab.node(name).path("/opt/gpunode/current").includes(`/cuda-${nextCuda}.`);
  return {
    audit: ending("clean", commands.audit),
    warm: overWarmSockets(fleet, forks, ending("clean", commands.audit)),
    up: ending("unchanged", commands.up),
    upgrade: {
      ...upgrade,
      async check(result) {
        await upgrade.check(result);
        requireEvery(names, names.filter(hasMoved), `on CUDA ${nextCuda}`);
      },
    },
  };
}

/** Takes the loader file from the last node. The very command that is timed must then name that node alone. */
export async function requireDriftNoticed(
  { lab, names }: BenchFleet,
  by: keyof typeof commands,
): Promise<void> {
  const last = names.at(-1) ?? "";
  const file = lab.node(last).path("/etc/ld.so.conf.d/0000-gpunode.conf");
  fs.renameSync(file, `${file}.aside`);
  const result = await lab.gpunode(commands[by]).finally(() => fs.renameSync(`${file}.aside`, file));
  if (by === "audit" && result.code > 1) outputOf("gpunode audit", result);
  const named =
    by === "audit"
      ? namesWith("findings", result.stdout)
      : [...result.stderr.matchAll(/^(\S+) .* drain, .*reboot/gm)].map(([, name]) => name);
  if (result.code !== 0 && named.join() === last) return;
  throw new Error(
    `Only ${last} has drifted, but gpunode ${by} exited ${result.code} and named ${named.join(", ") || "no node"}.\n` +
      result.stderr.slice(-1000),
  );
}
