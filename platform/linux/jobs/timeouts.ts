/** Seconds to wait for a node, which a site can change through the environment. */
function seconds(variable: string, usual: number): number {
  const given = process.env[variable] ?? "";
  return /^\d+$/.test(given) ? Number(given) : usual;
}

/** How long to wait for a node whose connection was lost in the middle of a change. */
export function reconnectSeconds(): number {
  return seconds("GPUNODE_RECONNECT_SECONDS", 300);
}

/** A server with much memory and many GPUs can spend ten minutes in its firmware. */
export function rebootSeconds(): number {
  return seconds("GPUNODE_REBOOT_SECONDS", 1200);
}
