import { createHash, createPrivateKey, type KeyObject, sign } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createAgent, type ParsedKey, type SigningRequestOptions, utils } from "ssh2";
import type { ResolvedTarget } from "./config";
import type { Endpoint, Target } from "./connection";
import type { Secrets } from "./secrets";

/** A key to offer. An encrypted one is unlocked only when a node accepts its public half. */
export interface Identity {
  name: string;
  source: Pick<Endpoint, "identityFile" | "agentSocket">;
  /** The id of its passphrase among the secrets. */
  passphraseId?: string;
  publicKey(): Promise<ParsedKey | undefined>;
  /** Undefined when the key stays locked, or the agent declines. */
  sign(data: Buffer, options: SigningRequestOptions): Promise<Buffer | undefined>;
}

const AGENT_TIMEOUT_MS = 5000;

function parse(text: string | Buffer, passphrase?: string): ParsedKey | undefined {
  const key = utils.parseKey(text, passphrase) as ParsedKey | ParsedKey[] | Error | undefined;
  return key instanceof Error ? undefined : [key].flat()[0];
}

const decoded = new WeakMap<ParsedKey, KeyObject>();

/** ssh2 decodes the key for each signature, which with Ed25519 takes many times as long as the signing. */
function signWith(key: ParsedKey, data: Buffer, hash: string | undefined): Buffer | undefined {
  if (key.type === "ssh-ed25519") {
    const object = decoded.get(key) ?? createPrivateKey(key.getPrivatePEM());
    decoded.set(key, object);
    return sign(null, data, object);
  }
  const signature: unknown = key.sign(data, hash);
  return Buffer.isBuffer(signature) ? signature : undefined;
}

function isEncrypted(text: string): boolean {
  const key = utils.parseKey(text);
  return key instanceof Error && /encrypted/i.test(key.message);
}

function readIfPossible(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

/** OpenSSH's format keeps the public key in the clear, after the cipher, the KDF, its options and a count. */
function publicHalf(text: string): ParsedKey | undefined {
  const body = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]+)/.exec(text)?.[1] ?? "";
  const bytes = Buffer.from(body, "base64");
  try {
    let at = "openssh-key-v1\0".length;
    for (let field = 0; field < 3; field++) at += 4 + bytes.readUInt32BE(at);
    return parse(bytes.subarray(at + 8, at + 8 + bytes.readUInt32BE(at + 4)));
  } catch {
    return undefined;
  }
}

async function agentIdentities(socket: string | undefined): Promise<[ParsedKey, Identity][]> {
  if (socket === undefined) return [];
  const agent = createAgent(socket);
  // A socket left over from an earlier login is common, and no reason to fail.
  const keys = await new Promise<ParsedKey[]>((resolve) => {
    setTimeout(resolve, AGENT_TIMEOUT_MS, []).unref();
    agent.getIdentities((_, found) => resolve((found ?? []) as ParsedKey[]));
  });
  return keys.map((key) => [
    key,
    {
      name: "the agent",
      source: { agentSocket: socket },
      publicKey: async () => key,
      sign: (data, options) =>
        new Promise((resolve) => agent.sign(key, data, options, (_, signature) => resolve(signature))),
    },
  ]);
}

/** A login through the agent leaves no key for site commands to store. Offering both would cost two of sshd's tries. */
function agentFirst(held: Identity, own: Identity): Identity {
  const identity: Identity = {
    ...own,
    source: held.source,
    sign: async (data, options) => {
      const signature = await held.sign(data, options);
      if (signature) return signature;
      identity.source = own.source;
      return own.sign(data, options);
    },
  };
  return identity;
}

/** The keys of a pool. Each is unlocked once, since that is slow by design. */
export class Keyring {
  private readonly unlocked = new Map<string, Promise<ParsedKey | undefined>>();
  /** By text, since a fleet's nodes mostly share one key. */
  private readonly parsed = new Map<string, ParsedKey | undefined>();

  constructor(private readonly secrets: Secrets) {}

  /** Keys that are named come first: sshd hangs up after a few wrong ones, and an agent may hold many. */
  async identities(resolved: ResolvedTarget, target: Partial<Target>): Promise<Identity[]> {
    const inAgent = await agentIdentities(resolved.agentSocket);
    const load = (text: string, file?: string): Identity[] => {
      if (!this.parsed.has(text)) this.parsed.set(text, parse(text));
      const key = this.parsed.get(text);
      const half = key ?? publicHalf(text) ?? (file ? parse(readIfPossible(`${file}.pub`)) : undefined);
      const held = inAgent.find(([it]) => half?.getPublicSSH().equals(it.getPublicSSH()));
      if (held) inAgent.splice(inAgent.indexOf(held), 1);
      if (held && !key?.isPrivateKey()) return [held[1]];
      const own = this.identity(text, file, key, half, target.passphrase);
      return [held ? agentFirst(held[1], own) : own];
    };
    const fromFiles = (files: string[]): Identity[] =>
      files.filter((file) => existsSync(file)).flatMap((file) => load(readIfPossible(file), file));
    const named = [
      ...(target.privateKey ? load(target.privateKey) : []),
      ...fromFiles(resolved.identityFiles),
    ];
    const usual = fromFiles(resolved.defaultIdentityFiles);
    const others = resolved.identitiesOnly ? [] : inAgent.map(([, identity]) => identity);
    // The agent's keys need no passphrase, so they go before files that nobody named.
    const isHeld = (it: Identity): boolean => it.source.agentSocket !== undefined;
    return [...named, ...usual.filter(isHeld), ...others, ...usual.filter((it) => !isHeld(it))];
  }

  private identity(
    text: string,
    file: string | undefined,
    key: ParsedKey | undefined,
    half: ParsedKey | undefined,
    passphrase: string | undefined,
  ): Identity {
    const name = file ?? "privateKey";
    const source = file === undefined ? {} : { identityFile: file };
    if (key ? !key.isPrivateKey() : !isEncrypted(text)) {
      const none = async (): Promise<undefined> => undefined;
      return {
        name: `${name} (not a private key that gpunode can read)`,
        source,
        publicKey: none,
        sign: none,
      };
    }
    const passphraseId = `passphrase ${createHash("sha256").update(text).digest("hex").slice(0, 16)}`;
    const unlock = async (): Promise<ParsedKey | undefined> => {
      const cacheKey = `${passphraseId} ${passphrase ?? ""}`;
      if (key) return key;
      if (!this.unlocked.has(cacheKey)) {
        this.unlocked.set(cacheKey, this.decrypt(text, name, passphraseId, passphrase));
      }
      const result = await this.unlocked.get(cacheKey);
      if (!result) identity.name = `${name} (encrypted: add it to the agent, or set GPUNODE_KEY_PASSPHRASE)`;
      return result;
    };
    const identity: Identity = {
      name,
      source,
      passphraseId,
      publicKey: async () => half ?? unlock(),
      sign: async (data, { hash }) => {
        const unlocked = await unlock();
        return unlocked && signWith(unlocked, data, hash);
      },
    };
    return identity;
  }

  private async decrypt(
    text: string,
    name: string,
    id: string,
    given?: string,
  ): Promise<ParsedKey | undefined> {
    const guesses = this.secrets.guesses({
      id,
      group: "passphrase",
      question: `Passphrase for ${name}:`,
      given: [given, process.env.GPUNODE_KEY_PASSPHRASE],
    });
    for (let guess = await guesses.next(); guess !== undefined; guess = await guesses.next()) {
      const key = parse(text, guess);
      if (!key) continue;
      guesses.accept();
      return key;
    }
    return undefined;
  }
}
