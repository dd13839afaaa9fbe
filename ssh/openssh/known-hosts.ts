import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { SshError, type Target } from "../connection";
import type { ResolvedTarget } from "./config";

/** The keys of a target's `hostKey`, each as `TYPE BASE64`. */
export function givenKeys({ host, hostKey }: Target): string[] | undefined {
  return hostKey
    ?.trim()
    .split("\n")
    .map((line) => {
      const [type = "", base64 = ""] = line.trim().split(/\s+/);
      if (type && Buffer.from(base64, "base64").toString("latin1", 4).startsWith(type))
        return `${type} ${base64}`;
      throw new SshError("config", `${host}: hostKey must be a public key, such as "ssh-ed25519 AAAA…".`);
    });
}

export function fingerprintOf(blob: Buffer): string {
  return `SHA256:${createHash("sha256").update(blob).digest("base64").replace(/=+$/, "")}`;
}

/** The host's own keys that are on record, each as `TYPE BASE64`. Authorities and revoked keys are left out. */
export async function recordedKeys({
  host,
  port,
  knownAs,
  knownHostsFiles,
}: ResolvedTarget): Promise<string[]> {
  const find = (name: string, file: string): Promise<string> =>
    new Promise((resolve) => execFile("ssh-keygen", ["-F", name, "-f", file], (_, found) => resolve(found)));
  const findAll = async (name: string): Promise<{ marker?: string; key: string }[]> => {
    const found = await Promise.all(
      knownHostsFiles.filter((it) => existsSync(it)).map((it) => find(name, it)),
    );
    const lines = found.join("\n").matchAll(/^(@\S+\s+)?[^#@\s]\S*\s+(\S+)\s+(\S+)/gm);
    return [...lines].map(([, marker, type, base64]) => ({
      marker: marker?.trim(),
      key: `${type} ${base64}`,
    }));
  };
  const entries = await findAll(knownAs);
  // As in ssh, a key that is recorded without a port also counts for a port that has no key of its own.
  if (knownAs === `[${host}]:${port}` && entries.every((it) => it.marker))
    entries.push(...(await findAll(host)));
  const revoked = entries.filter((it) => it.marker === "@revoked").map((it) => it.key);
  return entries.filter((it) => !it.marker && !revoked.includes(it.key)).map((it) => it.key);
}
