import type { Connection, RunOptions } from "./connection";

/** The same connection, on which every script runs as root, or with more variables. */
export function withOptions(
  connection: Connection,
  { sudo, env }: Pick<RunOptions, "sudo" | "env">,
): Connection {
  return {
    run: (script, options) =>
      connection.run(script, { ...options, sudo: sudo ?? options?.sudo, env: { ...env, ...options?.env } }),
    isLocal: connection.isLocal,
    disconnect: () => connection.disconnect(),
  };
}
