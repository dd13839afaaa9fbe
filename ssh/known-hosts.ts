import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import type { ResolvedTarget } from "./config";
import { SshError, type Target } from "./connection";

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

/** The host's own keys that are on record, each as `TYPE BASE64`. Authorities and revoked keys are left out. */
export async function recordedKeys({ knownAs, knownHostsFiles }: ResolvedTarget): Promise<string[]> {
  const find = (file: string): Promise<string> =>
    new Promise((resolve) =>
      execFile("ssh-keygen", ["-F", knownAs, "-f", file], (_, found) => resolve(found)),
    );
  const found = await Promise.all(knownHostsFiles.filter((it) => existsSync(it)).map(find));
  return [...found.join("\n").matchAll(/^[^#@\s]\S*\s+(\S+)\s+(\S+)/gm)].map(
    ([, type, key]) => `${type} ${key}`,
  );
}
