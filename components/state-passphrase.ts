// The passphrase that guards the secrets in a Pulumi state. Nothing here loads Pulumi.
import { createDecipheriv, pbkdf2Sync } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { remembered } from "../system/remembered";

/** What the environment gives the engine. With `none`, plain `pulumi` asks, or has another secrets provider. */
export function statePassphrase(): "none" | "empty" | "set" {
  const { PULUMI_CONFIG_PASSPHRASE: phrase, PULUMI_CONFIG_PASSPHRASE_FILE: file } = process.env;
  // The variable beats the file, even when it is empty.
  if (phrase !== undefined) return phrase === "" ? "empty" : "set";
  if (!file) return "none";
  try {
    return readFileSync(file, "utf8").trim() === "" ? "empty" : "set";
  } catch {
    // The engine will say what is wrong with the file.
    return "set";
  }
}

/** Pulumi tests a passphrase with `v1:SALT:v1:NONCE:CIPHERTEXT`, which is a known word encrypted with AES-GCM. */
function opensWithNoPassphrase(encryptionSalt: string): boolean {
  const [, salt, , nonce, sealed] = encryptionSalt.split(":").map((it) => Buffer.from(it, "base64"));
  if (!salt || !nonce || !sealed) return false;
  try {
    const decipher = createDecipheriv("aes-256-gcm", pbkdf2Sync("", salt, 1_000_000, 32, "sha256"), nonce);
    decipher.setAuthTag(sealed.subarray(-16)).update(sealed.subarray(0, -16));
    decipher.final();
    return true;
  } catch {
    return false;
  }
}

/** The test takes a million rounds, and each node asks. */
const isSaltOfEmptyPassphrase = remembered(opensWithNoPassphrase);

/**
 * A passphrase that was typed at Pulumi's prompt is not in the environment, so the Pulumi stack's settings are tested.
 */
export function hasEmptyPassphrase(settingsFile: string, folder = process.cwd()): boolean {
  if (statePassphrase() !== "none") return statePassphrase() === "empty";
  const file = path.join(folder, settingsFile);
  if (!existsSync(file))
    return folder !== path.dirname(folder) && hasEmptyPassphrase(settingsFile, path.dirname(folder));
  const salt = /^encryptionsalt: *["']?([^\s"']+)/m.exec(readFileSync(file, "utf8"))?.[1] ?? "";
  return isSaltOfEmptyPassphrase(salt);
}
