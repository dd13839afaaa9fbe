// Odd inventories, read by gpunode and by the real ansible-inventory.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { readInventory } from "../../../fleet/inventory";
import { describeWith } from "../../programs";

type Files = Record<string, string>;

let dir: string;
beforeEach(() => void (dir = fs.mkdtempSync(path.join(os.tmpdir(), "like ansible-"))));
afterEach(() => fs.rmSync(dir, { recursive: true }));

/** Writes an inventory's files, and gives the path of the first. */
function write(files: Files): string {
  const paths = Object.entries(files).map(([name, text]) => {
    const file = path.join(dir, "site", name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
    return file;
  });
  return paths[0];
}

async function logins(file: string): Promise<string[]> {
  const { nodes } = await readInventory(file, {});
  return nodes.map(({ address: it }) => `${it.user ?? ""}@${it.host}:${it.port ?? ""}`).sort();
}

function run(command: string, ...args: string[]): void {
  const env = { ...process.env, LC_ALL: "C.UTF-8", ANSIBLE_HOME: dir };
  expect(spawnSync("sh", ["-c", command, "sh", ...args], { cwd: dir, env, encoding: "utf8" })).toMatchObject({
    status: 0,
  });
}

const cases: [title: string, files: Files, logins: string[]][] = [
  [
    "ansible_group_priority",
    {
      hosts:
        "[a]\nh\n[b]\nh\n[a:vars]\nansible_user=ann\nansible_group_priority=10\n[b:vars]\nansible_user=bo\n",
    },
    ["ann@h:"],
  ],
  [
    "a host that leaves ungrouped",
    { hosts: "a\nb\n[g]\na\n[ungrouped:vars]\nansible_user=ann\n" },
    ["@a:", "ann@b:"],
  ],
  [
    "a host that is only in all",
    { hosts: "[all]\na\n[g]\nb\n", "group_vars/ungrouped.yml": "ansible_user: ann\n" },
    ["@b:", "ann@a:"],
  ],
  [
    "two files for one host",
    {
      hosts: "a\n",
      "host_vars/a.yml": "ansible_user: ann\n",
      "host_vars/a.yaml": "ansible_user: bo\nansible_port: 2\n",
    },
    ["ann@a:"],
  ],
  [
    "folders inside group_vars",
    { hosts: "[g]\na\n", "group_vars/g/ssh/login.yml": "ansible_user: ann\n", "group_vars/g/z.txt": "x" },
    ["ann@a:"],
  ],
  [
    "dotted names and backups in group_vars",
    {
      hosts: "[g]\na\n",
      "group_vars/g/10.login.yml": "ansible_user: ann\n",
      "group_vars/g/old.yml~": "ansible_user: bo\n",
    },
    ["ann@a:"],
  ],
  [
    "host_vars of an IPv6 address",
    { hosts: "2001:db8::1\n", "host_vars/2001:db8::1.yml": "ansible_port: 2200\n" },
    ["@2001:db8::1:2200"],
  ],
  [
    "IPv6 addresses with variables",
    { hosts: "[g]\n[2001:db8::1]:2200\n2001:db8::2 ansible_user=ann\n" },
    ["@2001:db8::1:2200", "ann@2001:db8::2:"],
  ],
  ["a range with no start", { hosts: "n[:2]\n" }, ["@n0:", "@n1:", "@n2:"]],
  [
    "ranges of letters",
    { hosts: "n[A:C]\nm[y:B]\n" },
    ["@mA:", "@mB:", "@my:", "@mz:", "@nA:", "@nB:", "@nC:"],
  ],
  [
    "a domain's users on host lines",
    { hosts: "a ansible_user='LAB\\ann'\nb ansible_user=LAB\\\\bo\nc ansible_user=\"LAB\\\\cy\"\n" },
    ["LAB\\ann@a:", "LAB\\bo@b:", "LAB\\cy@c:"],
  ],
  [
    "a domain's users among a group's variables",
    { hosts: "[g]\na\n[g:vars]\nansible_user=LAB\\jo\n[h]\nb\n[h:vars]\nansible_user='LAB\\\\bo'\n" },
    ["LAB\\bo@b:", "LAB\\jo@a:"],
  ],
  ["an escaped quote", { hosts: 'a note="say \\"hi there\\"" ansible_user=ann\n' }, ["ann@a:"]],
  ["quotes inside quotes", { hosts: "a ansible_user=\"'ann'\" ansible_port='\"22\"'\n" }, ["ann@a:22"]],
  ["a comment with no space before it", { hosts: "a ansible_user=ann#old\nb#gone\n" }, ["@b:", "ann@a:"]],
  [
    "comments after a group's variables",
    { hosts: "[g]\na\n[g:vars]\nansible_port=2200 # ours\nansible_user='ann' # x\n" },
    ["ann@a:2200"],
  ],
  ["None", { hosts: "a ansible_user=None\n" }, ["@a:"]],
  [
    "local connections",
    { hosts: "localhost ansible_connection=local\nb ansible_connection=ansible.builtin.local\n" },
    ["@local:", "@local:"],
  ],
  ["a user in ansible_host", { hosts: "a ansible_host=ann@10.0.0.1\n" }, ["ann@10.0.0.1:"]],
  [
    "a host that is there twice",
    { "hosts.yml": "all:\n  hosts:\n    a: {ansible_user: ann}\n    a: {ansible_user: bo}\n" },
    ["bo@a:"],
  ],
  [
    "a variable that is there twice",
    { hosts: "a\n", "group_vars/all.yml": "x: 1\nx: 2\nansible_user: ann\n" },
    ["ann@a:"],
  ],
  [
    "a host at two depths",
    {
      "hosts.yml":
        "all:\n  children:\n    p:\n      children:\n        c:\n          hosts: {a: {ansible_user: ann}}\n    q:\n      hosts: {a: {ansible_user: bo}}\n",
    },
    ["bo@a:"],
  ],
  ["a YAML directive", { hosts: "%YAML 1.1\n---\nall:\n  hosts:\n    a:\n" }, ["@a:"]],
  ["a quoted first key", { hosts: '"all":\n  hosts:\n    a:\n' }, ["@a:"]],
  [
    "a value marked !unsafe",
    { "hosts.yml": "all:\n  hosts:\n    a: {ansible_user: !unsafe ann}\n" },
    ["ann@a:"],
  ],
];

test.each(cases)("reads %s", async (_, files, expected) => {
  expect(await logins(write(files))).toEqual(expected);
});

test("keeps a backslash before a letter, and takes an escaped space", async () => {
  const { nodes } = await readInventory(
    write({ hosts: "a ansible_user=LAB\\ann ansible_private_key_file=/my\\ key\n" }),
    {},
  );
  expect(nodes[0].address).toEqual({ host: "a", user: "LAB\\ann", identityFile: "/my key" });
});

test.each([
  [
    "all:\n  hosts:\n    a:\n      ansible_user: !vault |\n        $ANSIBLE_VAULT;1.1\n",
    /hosts.yml:3 .*ansible_user is encrypted/,
  ],
  ["a: &a\n  children:\n    b: *a\n", /hosts.yml:\d .*more than 100 deep/],
])("refuses %j", async (text, message) => {
  await expect(logins(write({ "hosts.yml": text }))).rejects.toThrow(message);
});

describeWith(["ansible-inventory"], "ansible-inventory", () => {
  const listed = () => path.join(dir, "hosts.json");
  /** Runs the command that a message suggests. The vault's password comes from a file, and not from a terminal. */
  const follow = (message: string) =>
    run(
      (/`(ansible-inventory .*?)`/.exec(message)?.[1] ?? "false").replace(
        "--ask-vault-pass",
        "--vault-password-file password",
      ),
    );
  const refusal = (file: string) => logins(file).then(String, (error: Error) => error.message);
  const encrypt = (file: string) =>
    run('echo secret >password; ansible-vault encrypt --vault-password-file password "$1"', file);

  test.each(cases)("agrees on %s", async (_, files, expected) => {
    run('ansible-inventory -i "$1" --list >hosts.json', write(files));
    expect(await logins(listed())).toEqual(expected);
  });

  test.each<[string, Files]>([
    [
      "a script",
      {
        hosts: `#!/bin/sh\necho '{"g": {"hosts": ["a"], "vars": {"ansible_user": "ann"}}, "_meta": {"hostvars": {}}}'\n`,
      },
    ],
    [
      "the settings of a plugin",
      {
        "hosts.yml": 'plugin: generator\nhosts:\n  name: "{{ n }}"\nlayers:\n  n: [a]\n',
        "group_vars/all": "ansible_user: ann\n",
      },
    ],
    ["in TOML", { "hosts.toml": '[g.hosts.a]\nansible_user = "ann"\n' }],
    ["a folder", { hosts: "a ansible_user=ann\n" }],
    ["encrypted", { hosts: "[g]\na ansible_user=ann\n" }],
  ])("reads an inventory that is %s, by the command that the error gives", async (what, files) => {
    const file = write(files);
    if (what === "encrypted") encrypt(file);
    const message = await refusal(what === "a folder" ? path.dirname(file) : file);
    expect(message).toContain(`This inventory is ${what}, so only Ansible can read it.`);
    follow(message);
    expect(await logins(listed())).toEqual(["ann@a:"]);
  });

  test("reads encrypted group_vars, by the command that a note gives", async () => {
    const file = write({ hosts: "a\n", "group_vars/all.yml": "ansible_user: ann\n" });
    encrypt(path.join(dir, "site/group_vars/all.yml"));
    const { warnings } = await readInventory(file, {});
    expect(warnings).toEqual([expect.stringContaining("all.yml is encrypted")]);
    follow(warnings[0]);
    const beside = path.join(dir, "site/hosts.json");
    fs.renameSync(listed(), beside);
    expect(await readInventory(beside, {})).toMatchObject({
      nodes: [{ address: { user: "ann" } }],
      warnings: [],
    });
  });
});
