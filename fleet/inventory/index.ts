// A list of hosts or an Ansible inventory, as nodes. Only how to reach them is taken from it.
import path from "node:path";
import type { Address, FleetNode } from "../fleet";
import { type NodeInput, nodeFromInput } from "../node-input";
import { explain, refuse } from "../problems";
import { givenName, readGivenText } from "../text-file";
import { readIni } from "./ini";
import { at, type Inventory, type Variables } from "./inventory";
import { variableFiles } from "./variable-files";
import { readYaml } from "./yaml";

type SshFiles = Pick<Address, "sshConfig" | "knownHosts">;

/** Where both are set, Ansible takes the later. */
const loginVariables = {
  host: ["ansible_host", "ansible_ssh_host"],
  port: ["ansible_port", "ansible_ssh_port"],
  user: ["ansible_user", "ansible_ssh_user"],
  identityFile: ["ansible_private_key_file", "ansible_ssh_private_key_file"],
};

const passedOver = [
  { names: /^ansible_ssh_(common_|extra_)?args$/, instead: "Put jump hosts and options in the ssh config." },
  { names: /^ansible_(ssh_)?pass(word)?$/, instead: "Set GPUNODE_PASSWORD in the environment." },
];

function inventoryIn(text: string, file: string): Inventory {
  const name = givenName(file);
  if (text.startsWith("#!") || text.startsWith("$ANSIBLE_VAULT") || /^plugin:/m.test(text)) {
    const fix = "Let Ansible read it: `ansible-inventory -i FILE --list | gpunode audit --hosts -`.";
    throw refuse([explain(`${name}  This inventory is a script, a plugin or encrypted.`, fix)]);
  }
  const first = /^[ \t]*([^\s#;].*)/m.exec(text)?.[1]?.trim() ?? "";
  const isYaml = /\.(ya?ml|json)$/i.test(file) || /^(---|- |\{|\[\s*("|$)|[\w.-]+:(\s|$))/.test(first);
  return isYaml ? readYaml(text, name) : readIni(text, name);
}

function loginOf(name: string, variables: Variables): NodeInput {
  const given = Object.entries(loginVariables).flatMap(([key, names]) => {
    const variable = names.findLast((it) => (variables[it] ?? "") !== "");
    if (variable === undefined) return [];
    const value = variables[variable];
    if (typeof value === "string" && !value.includes("{{")) return [[key, value]];
    const fix = "Write its value out, or name the host in the ssh config.";
    throw refuse([explain(`${name}: Its ${variable} is a template, which only Ansible can fill in.`, fix)]);
  });
  return { ...Object.fromEntries(given), ...(variables.ansible_connection === "local" && { host: "local" }) };
}

export async function readInventory(
  file: string,
  sshFiles: SshFiles,
): Promise<{ nodes: FleetNode[]; warnings: string[] }> {
  const inventory = inventoryIn(await readGivenText(file, 10), file);
  if (inventory.hosts.size === 0)
    throw refuse([explain(`${givenName(file)}  It names no host.`, "Write one host on each line.")]);
  const beside = (folder: string): ((name: string) => Variables) =>
    file === "-" ? () => ({}) : variableFiles(path.join(path.dirname(file), folder));
  const [groupFiles, hostFiles] = [beside("group_vars"), beside("host_vars")];
  const warnings = new Set<string>();
  const nodes = [...inventory.hosts.values()].map((host) => {
    const groups = inventory.groupsOf(host);
    const levels = [
      ...groups.map((it) => inventory.group(it).variables),
      ...groups.map(groupFiles),
      host.variables,
      hostFiles(host.written),
    ];
    const variables = Object.fromEntries(levels.flatMap((it) => Object.entries(it)));
    for (const { names, instead } of passedOver) {
      const found = Object.keys(variables).find((it) => names.test(it));
      if (found) warnings.add(`${givenName(file)}: ${found} is not read. ${instead}`);
    }
    const node = at(host.place, () =>
      nodeFromInput(host.name, { ...loginOf(host.name, variables), ...sshFiles }, process.cwd()),
    );
    const group = groups.findLast((it) => it !== "all" && it !== "ungrouped");
    return { ...node, group, groups, places: { node: host.place } };
  });
  return { nodes, warnings: [...warnings] };
}
