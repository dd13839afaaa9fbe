import { hostname, userInfo } from "node:os";

/** Who runs this process, as a node remembers it. */
export function operator(): string {
  try {
    return `${userInfo().username}@${hostname()}`;
  } catch {
    // A container may run under a user id that has no name.
    return hostname();
  }
}
