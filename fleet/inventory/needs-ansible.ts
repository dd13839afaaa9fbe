// Inventories that only Ansible can read. gpunode does not start Ansible, since that would run the inventory's code.
import { explain, type FleetError, refuse } from "../../input/problems";
import { givenName } from "../../input/text-file";
import { shellWord } from "../../system/shell-word";

export function isEncrypted(text: string): boolean {
  return text.startsWith("$ANSIBLE_VAULT");
}

/** The advice to have Ansible turn an inventory into JSON. */
export function howToList(file: string, needsPassword = false): string {
  const source = file === "-" ? "FILE" : shellWord(givenName(file));
  const command = `ansible-inventory -i ${source} --list${needsPassword ? " --ask-vault-pass" : ""} > hosts.json`;
  const secrets = needsPassword ? " That file holds the decrypted secrets, so keep it private." : "";
  return `Run \`${command}\`, and then use \`--hosts hosts.json\`.${secrets}`;
}

/** `what` ends the sentence "This inventory is". */
export function onlyAnsibleReads(file: string, what: string, needsPassword = false): FleetError {
  const cause = `${givenName(file)}  This inventory is ${what}, so only Ansible can read it.`;
  return refuse([explain(cause, howToList(file, needsPassword))]);
}

export function refuseIfOnlyAnsibleReads(text: string, file: string): void {
  if (text.startsWith("#!")) throw onlyAnsibleReads(file, "a script");
  if (isEncrypted(text)) throw onlyAnsibleReads(file, "encrypted", true);
  if (/^plugin:/m.test(text)) throw onlyAnsibleReads(file, "the settings of a plugin");
  if (/\.toml$/i.test(file)) throw onlyAnsibleReads(file, "in TOML");
}
