import type { ServerHostKeyAlgorithm } from "ssh2";
import type { ResolvedTarget } from "./config";
import { SshError, type Target } from "./connection";
import { fingerprint, type HostKey, keyFromBlob, type KnownKey, knownKeys, recordKey } from "./known-hosts";
import { printable } from "./printable";
import type { Prompts } from "./prompts";
import { quote } from "./quote";

const ALGORITHMS: ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "rsa-sha2-512",
  "rsa-sha2-256",
  "ssh-rsa",
];

const typeOf = (algorithm: string): string => (algorithm.startsWith("rsa-") ? "ssh-rsa" : algorithm);
const describe = (key: HostKey): string => `${printable(key.type)} ${fingerprint(key)}`;

/** Decides whether a host is the one it claims to be. */
export class HostKeyCheck {
  private readonly name: string;
  private readonly given?: HostKey[];
  /** Holds the host to its key even where nothing can be recorded, as with `UserKnownHostsFile /dev/null`. */
  private accepted?: HostKey;

  constructor(
    private readonly resolved: ResolvedTarget,
    private readonly target: Partial<Pick<Target, "host" | "hostKey" | "acceptNewHostKey">>,
    private readonly prompts: Prompts,
  ) {
    const { host, port, hostKeyAlias } = resolved;
    this.name = hostKeyAlias ?? (port === 22 ? host : `[${host}]:${port}`);
    if (target.hostKey === undefined) return;
    this.given = target.hostKey
      .trim()
      .split("\n")
      .map((line) => {
        const [type, base64 = ""] = line.trim().split(/\s+/);
        const key = keyFromBlob(Buffer.from(base64, "base64"));
        if (type && key.type === type) return key;
        throw new SshError("config", `${host}: hostKey must be a public key, such as "ssh-ed25519 AAAA…".`);
      });
  }

  /** The types of known keys come first, or a host with several keys would show one that looks new. */
  algorithms(): ServerHostKeyAlgorithm[] {
    const known = this.given ?? this.entries(this.name).filter((it) => !it.marker);
    const keys = known.length > 0 ? known : this.withoutPort().filter((it) => !it.marker);
    const preferred = ALGORITHMS.filter((it) => keys.some((key) => key.type === typeOf(it)));
    return [...new Set([...preferred, ...ALGORITHMS])];
  }

  /** Throws unless the key is known, or is new and gets accepted. */
  async verify(key: HostKey): Promise<void> {
    if (this.isKnown(key)) return;
    const { host } = this.target;
    const typed = host === undefined || host === this.resolved.host ? "" : ` (${host})`;
    const question = `${this.name}${typed} is not a known host. Its key is ${describe(key)}.`;
    const accepted =
      this.target.acceptNewHostKey ||
      (await this.prompts.inTurn(async (prompter) => {
        // Another login to this host may have recorded it while this one waited.
        const [known] = this.entries(this.name).filter((it) => !it.marker);
        return known !== undefined || prompter.confirm(`${question} Trust it?`);
      }));
    if (!accepted) {
      const authority = this.entries(this.name).some((it) => it.marker === "@cert-authority");
      const note = authority ? " gpunode cannot check host certificates." : "";
      const fix = "If that is its key, run again with --accept-new-host-keys, or log in once with ssh.";
      throw new SshError("unknown-host-key", `${question}${note} ${fix}`);
    }
    if (this.isKnown(key)) return;
    const [file] = this.resolved.knownHostsFiles;
    if (file !== undefined) recordKey(file, this.name, key, this.resolved.hashKnownHosts);
    this.accepted = key;
  }

  private entries(name: string): KnownKey[] {
    return knownKeys([...this.resolved.knownHostsFiles, ...this.resolved.globalKnownHostsFiles], name);
  }

  /** Like OpenSSH, a key recorded without a port vouches for the same key on any port. */
  private withoutPort(): KnownKey[] {
    const { host, port, hostKeyAlias } = this.resolved;
    return port === 22 || hostKeyAlias !== undefined ? [] : this.entries(host);
  }

  private isKnown(key: HostKey): boolean {
    const same = (other: HostKey): boolean => other.base64 === key.base64;
    const refuse = (why: string): never => {
      throw new SshError("changed-host-key", `${this.name} shows the host key ${describe(key)}, ${why}`);
    };
    const danger = "Someone may be intercepting the connection. If the node was reinstalled,";
    if (this.given) {
      const given = this.given.map(describe).join(" or ");
      return this.given.some(same) || refuse(`but hostKey is ${given}. ${danger} update hostKey.`);
    }
    const own = this.entries(this.name);
    const all = [...own, ...this.withoutPort()];
    const revoked = all.find((it) => it.marker === "@revoked" && same(it));
    if (revoked) refuse(`which ${revoked.file}:${revoked.line} revokes. Give the node a new host key.`);
    const plain = own.filter((it) => !it.marker);
    if (plain.some(same)) return true;
    // Another type of key counts as changed too: an impostor could simply leave out the known type.
    const other = plain.find((it) => it.type === key.type) ?? plain[0];
    if (other) {
      const remove = `ssh-keygen -R ${quote(this.name)} -f ${quote(other.file)}`;
      refuse(`but ${other.file}:${other.line} has ${describe(other)}. ${danger} run: ${remove}`);
    }
    if (this.accepted) {
      return same(this.accepted) || refuse(`not the one it showed before. ${danger} run gpunode again.`);
    }
    return all.some((it) => !it.marker && same(it));
  }
}
