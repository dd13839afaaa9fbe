import { hostname, userInfo } from "node:os";

/** The `user@host` that runs this process, as a node's history records it. */
export function operator(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    // A container may run under a user id that has no name.
    return hostname();
  }
}
