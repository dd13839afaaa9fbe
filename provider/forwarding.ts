// Under the gpunode command, the plugin that the engine starts only forwards each call. The work is done in the
// command's own process, which has the logins, the passwords and the terminal.
import { call } from "./private-calls";
import type { LifeCycle } from "./provider";

/** The variable that names the socket to forward to. */
export const providerSocket = "GPUNODE_PROVIDER_SOCKET";

export type ProviderCall = {
  [Method in keyof LifeCycle]: { method: Method; args: Parameters<LifeCycle[Method]> };
}[keyof LifeCycle];

export function forwardingProvider(socket: string): LifeCycle {
  return {
    check: (...args) => call(socket, { method: "check", args }),
    diff: (...args) => call(socket, { method: "diff", args }),
    create: (...args) => call(socket, { method: "create", args }),
    read: (...args) => call(socket, { method: "read", args }),
    update: (...args) => call(socket, { method: "update", args }),
  };
}
