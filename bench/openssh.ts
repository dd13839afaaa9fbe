// OpenSSH's client, as the floor and Ansible both use it.
import fs from "node:fs";
import path from "node:path";
import { type Command, outputOf, run } from "../test/lab/processes";
import type { Contender } from "./contender";
import type { BenchFleet } from "./fleet";

/** For the lab's folder. */
export const sshArguments = ["-F", "ssh_config", "-o", "BatchMode=yes"];

const sockets = "sockets";
/** Long enough that no master ends between two tasks. The path is relative, since a socket's must be short. */
export const persisting = ["ControlMaster=auto", "ControlPersist=15m", `ControlPath=${sockets}/%h`];
export const multiplexing = persisting.flatMap((it) => ["-o", it]);

/** Runs `true` on each node, `forks` at a time. It fails if any of them does. */
function loginToEach(fleet: BenchFleet, forks: number, more: string[] = []): Command {
  const ssh = ["ssh", ...sshArguments, ...more, "{}", "true"];
  const script = 'names=$1 && shift && printf "%s\\n" $names | xargs "$@"';
  return ["sh", "-c", script, "sh", fleet.names.join(" "), "-P", String(forks), "-I", "{}", ...ssh];
}

export function socketsOf(fleet: BenchFleet, forks: number): Record<"open" | "close", () => Promise<void>> {
  const cwd = fleet.lab.dir;
  fs.mkdirSync(path.join(cwd, sockets), { recursive: true });
  return {
    async open() {
      outputOf("Opening the sockets", await run(loginToEach(fleet, forks, multiplexing), { cwd }));
    },
    async close() {
      for (const name of fs.readdirSync(path.join(cwd, sockets)))
        await run(["ssh", "-F", "/dev/null", "-S", `${sockets}/${name}`, "-O", "exit", name], { cwd });
    },
  };
}

export function floor(fleet: BenchFleet, forks: number): Contender {
  return {
    command: loginToEach(fleet, forks),
    check({ stderr }) {
      if (stderr !== "") throw new Error(`ssh complained:\n${stderr}`);
    },
  };
}
