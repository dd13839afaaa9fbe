// Pulumi's engine and providers take requests from any account on the controller. So the operator's program signs the
// inputs of each resource with a key that only the operator can read, and the provider acts on nothing else.
import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { closeSync, constants, fstatSync, openSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { runFolder } from "../ssh/openssh/run-folder";
import { fingerprint, nameInUrn, reveal, typeInUrn } from "./properties";

export interface Approval {
  /** The program's private folder, which holds the key and the sockets of its logins. */
  folder: string;
  /** It lets a program that runs twice in one process ask for the same thing again. */
  nonce: string;
  signature: string;
}

const keyFile = "gpunode-approval.key";
const keyBytes = 32;
let ownKey: Buffer | undefined;

function sign(key: Buffer, { folder, nonce }: Omit<Approval, "signature">, request: unknown[]): string {
  return createHmac("sha256", key)
    .update(fingerprint([folder, nonce, ...request]))
    .digest("hex");
}

/** In the program: its consent to create or update one resource, once, with exactly these inputs. */
export function approve(type: string, name: string, inputs: object): Approval {
  const approval = { folder: runFolder(), nonce: randomBytes(12).toString("hex") };
  if (!ownKey) {
    ownKey = randomBytes(keyBytes);
    writeFileSync(path.join(approval.folder, keyFile), ownKey, { mode: 0o600 });
  }
  return { ...approval, signature: sign(ownKey, approval, [type, name, inputs]) };
}

/** The sender names the folder, so the key counts only if no other account can have written or read it. */
function keyIn(folder: string): Buffer {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;
  const file = openSync(path.join(folder, keyFile), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    const { uid, mode, size, nlink } = fstatSync(file);
    if (uid === process.getuid?.() && mode === 0o100600 && size === keyBytes && nlink === 1)
      return readFileSync(file);
    throw new Error("The key is not the operator's.");
  } finally {
    closeSync(file);
  }
}

function isGenuine(approval: Approval, urn: string, inputs: object): boolean {
  try {
    const expected = sign(keyIn(approval.folder), approval, [typeInUrn(urn), nameInUrn(urn), inputs]);
    return timingSafeEqual(Buffer.from(expected), Buffer.from(approval.signature));
  } catch {
    return false;
  }
}

/** In the provider: what the program has approved, from the engine's Check until its Create or Update. */
export class Approvals {
  /** The folder of the program that approved last. */
  folder?: string;
  private readonly seen = new Set<string>();
  private readonly unused = new Set<string>();

  /**
   * Runs `check` on the inputs without their approval, so that the approval never enters the state. Inputs with no
   * approval pass too, because a preview has none, but `use` refuses them.
   */
  async check<Checked extends { inputs?: unknown }>(
    urn: string,
    { __approval, ...inputs }: { __approval?: Approval },
    check: (inputs: object) => Promise<Checked>,
  ): Promise<Checked> {
    const checked = await check(inputs);
    const approval = __approval && reveal(__approval);
    if (approval && isGenuine(approval, urn, inputs) && !this.seen.has(approval.signature)) {
      this.seen.add(approval.signature);
      this.unused.add(fingerprint([urn, checked.inputs]));
      this.folder = approval.folder;
    }
    return checked;
  }

  /** Throws unless Check returned exactly these inputs for an approval that has not been used yet. */
  use(urn: string, inputs: object): void {
    if (this.unused.delete(fingerprint([urn, inputs]))) return;
    throw new Error(
      "gpunode refused this change, because it is not what your own Pulumi program asked for.\n" +
        "  Run again. If it recurs, remove any transform that edits gpunode's resources, and see who else uses this machine.",
    );
  }
}
