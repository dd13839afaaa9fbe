// Where the control sockets of one pool are.
import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import path from "node:path";
import type { Target } from "../connection";
import { runFolder } from "./run-folder";

let pools = 0;
const taken = new Set<string>();

/** Another process finds a login by this name, so the name must not depend on a secret or on an option of one run. */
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

  /** `lent` is a folder whose logins this pool may use. */
  constructor(private readonly lent?: string) {}

  /** A pool that was given no folder gets a private one, so that no other pool uses its logins. */
  private folder(): string {
    if (this.lent === runFolder()) return this.lent;
    const folder = path.join(runFolder(), this.id);
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  }

  /** Where another pool's login to this target would be. */
  borrowed(target: Target, via: Target[]): string | undefined {
    return this.lent === undefined ? undefined : path.join(this.lent, nameOf(target, via));
  }

  /** A path for a new login. While an earlier login to the target has not ended, it gets a number. */
  take(target: Target, via: Target[]): string {
    const first = path.join(this.folder(), nameOf(target, via));
    let socket = first;
    for (let number = 1; taken.has(socket); number++) socket = first + number.toString(36);
    taken.add(socket);
    return socket;
  }

  free(socket: string): void {
    taken.delete(socket);
  }
}
