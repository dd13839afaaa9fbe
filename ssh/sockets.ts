// Where the control sockets of one pool are.
import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import path from "node:path";
import type { Target } from "./connection";
import { runFolder } from "./run-folder";

let pools = 0;

/** Another process finds a login by this name, so it depends on no secret and on nothing that only one run sets. */
function nameOf(
  { host, port, user, identityFile, sshConfig, knownHosts, hostKey }: Target,
  via: Target[],
): string {
  const route = via.map((it) => nameOf(it, []));
  const text = JSON.stringify([host, port, user, identityFile, sshConfig, knownHosts, hostKey, route]);
  return createHash("sha256").update(text).digest("base64url").slice(0, 12);
}

export class Sockets {
  private readonly id = (pools++).toString(36);
  private readonly taken = new Set<string>();

  /** `lent` is the folder of another pool, whose logins this one may use. */
  constructor(private readonly lent?: string) {}

  /** Each pool has its own, so that it neither uses nor closes another's logins by chance. */
  get folder(): string {
    const folder = path.join(runFolder(), this.id);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  /** Where the other pool's login to this target would be. */
  borrowed(target: Target, via: Target[]): string | undefined {
    return this.lent === undefined ? undefined : path.join(this.lent, nameOf(target, via));
  }

  /** A path for a new login. While an earlier login to the target has not ended, it gets a number. */
  take(target: Target, via: Target[]): string {
    const first = path.join(this.folder, nameOf(target, via));
    let socket = first;
    for (let number = 1; this.taken.has(socket); number++) socket = first + number.toString(36);
    this.taken.add(socket);
    return socket;
  }

  free(socket: string): void {
    this.taken.delete(socket);
  }
}
