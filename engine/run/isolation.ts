// Pulumi's engine listens on loopback with no authentication. Where it can, gpunode gives it a loopback of its own.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { stateLocation, type StateOptions } from "../state/backend";

/** A shared state, or a key in a vault, is reached over the network. */
function needsNetwork(options: StateOptions): boolean {
  const { folder, stack } = stateLocation(options);
  const settings = path.join(path.dirname(options.fleet.file), `Pulumi.${path.basename(stack)}.yaml`);
  return (
    folder === undefined ||
    (existsSync(settings) && /^secretsprovider: .*:\/\//m.test(readFileSync(settings, "utf8")))
  );
}

/**
 * The command prefix that runs a program in a network namespace which no other account can enter. It is empty where the
 * engine needs the network, or where the system allows no namespace, as Ubuntu 24.04 does not without root.
 */
export async function privateNetwork(options: StateOptions): Promise<string[]> {
  if (needsNetwork(options)) return [];
  const asUser = process.getuid?.() === 0 ? [] : ["--map-current-user", "--keep-caps"];
  const script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"';
  const args = [...asUser, "--net", "/bin/sh", "-c", script, "sh"];
  return promisify(execFile)("unshare", [...args, "true"]).then(
    () => ["unshare", ...args],
    () => [],
  );
}
