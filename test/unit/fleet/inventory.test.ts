import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { readInventory } from "../../../fleet/inventory";
import { readIni } from "../../../fleet/inventory/ini";
import { limitMatcher } from "../../../fleet/limit";
import { FleetError } from "../../../input/problems";
import { testWith } from "../../programs";
import { describeSamples, samplesFolder } from "../../samples";

let dir: string;
beforeEach(() => void (dir = fs.mkdtempSync(path.join(os.tmpdir(), "inventory-"))));
afterEach(() => fs.rmSync(dir, { recursive: true }));

function write(name: string, content: string | Buffer) {
  const file = path.join(dir, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}

async function logins(content: string | Buffer, name = "hosts") {
  const { nodes } = await readInventory(write(name, content), {});
  return nodes.map(({ name, address: it }) => `${name} ${it.user ?? ""}@${it.host}:${it.port ?? ""}`).sort();
}

const ini = `
bastion ansible_host=10.0.0.1   # no GPU
[new]
gpu[08:11:2] ansible_user=ann
rack-[a:b]:2222
[old]
k40 ansible_ssh_host=10.0.0.40 ansible_port="2200" note='two words'
gpu10
[lab:children]
new
old
[lab:vars]
ansible_user = lab
[old:vars]
ansible_user=keeper
[all:vars]
ansible_user=root
`;
const yaml = `
all:
  vars: { ansible_user: root }
  hosts:
    bastion: { ansible_host: 10.0.0.1 }
  children:
    lab:
      vars: { ansible_user: lab }
      children:
        new:
          hosts:
            gpu[08:11:2]: { ansible_user: ann }
            rack-[a:b]:2222:
        old:
          vars: { ansible_user: keeper }
          hosts:
            k40: { ansible_ssh_host: 10.0.0.40, ansible_port: 2200 }
            gpu10:
`;
const expected = [
  "bastion root@10.0.0.1:",
  "gpu08 ann@gpu08:",
  "gpu10 ann@gpu10:",
  "k40 keeper@10.0.0.40:2200",
  "rack-a lab@rack-a:2222",
  "rack-b lab@rack-b:2222",
];

function writeVariableFiles() {
  write(
    "group_vars/all.yml",
    "ansible_user: everyone\ntoken: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3133\n",
  );
  write("group_vars/old/login.yaml", "ansible_user: elder\n");
  write("host_vars/gpu08", "ansible_user: bo\n");
}

test.each([
  ["INI", ini, "hosts"],
  ["YAML", yaml, "hosts.yml"],
  ["YAML with no ending", yaml, "hosts"],
  ["INI from Windows", Buffer.from(`\uFEFF${ini.replaceAll("\n", "\r\n")}`, "utf16le"), "hosts.txt"],
])("reads an inventory in %s", async (_, content, name) => {
  expect(await logins(content, name)).toEqual(expected);
});

test("group_vars beat the file's groups, and host_vars its hosts", async () => {
  writeVariableFiles();
  write("group_vars/old/vault.yml", "$ANSIBLE_VAULT;1.1;AES256\n3133\n");
  const users = (await logins(ini)).map((it) => it.replace(/@.*/, ""));
  expect(users).toEqual([
    "bastion everyone",
    "gpu08 bo",
    "gpu10 ann",
    "k40 elder",
    "rack-a everyone",
    "rack-b everyone",
  ]);
});

testWith(["ansible-inventory"], "agrees with ansible-inventory, and reads its JSON", async () => {
  writeVariableFiles();
  const listed = spawnSync("ansible-inventory", ["-i", write("hosts", ini), "--list"], {
    encoding: "utf8",
    env: { ...process.env, LC_ALL: "C.UTF-8", ANSIBLE_HOME: dir },
  });
  expect(await logins(listed.stdout, "elsewhere/listed")).toEqual(await logins(ini));
});

describeSamples("inventories of real sites", () => {
  test("each gives the hosts that Ansible finds in it", async () => {
    interface Sample {
      kind: string;
      input: string;
      expected: unknown;
    }
    const all: Sample[] = JSON.parse(fs.readFileSync(path.join(samplesFolder, "unanswered.json"), "utf8"));
    const samples = all.filter((it) => it.kind === "inventory");
    expect(samples).not.toHaveLength(0);
    for (const { input, expected } of samples) {
      const { nodes } = await readInventory(write("hosts", input), {});
      const read = nodes.map(({ name, address: { host, user = null, port = null } }) => ({
        host: name,
        hostname: host,
        user,
        port,
      }));
      expect(read).toEqual(expected);
    }
  });
});

test("a host's name finds its host_vars, and no file outside that folder", async () => {
  write("host_vars/gate+a.yml", "ansible_user: ann\n");
  write("host_vars/gate/b.yml", "ansible_user: bo\n");
  write("outside.yml", "ansible_user: stranger\n");
  const long = "é".repeat(200);
  expect(await logins(`gate+a\ngate/b\ngate/../../outside\ngate+a.yml/c\n${long}\n`)).toEqual(
    [
      "gate+a ann@gate+a:",
      "gate+a.yml%2Fc @gate+a.yml/c:",
      "gate%2F..%2F..%2Foutside @gate/../../outside:",
      "gate%2Fb bo@gate/b:",
      `${long} @${long}:`,
    ].sort(),
  );
});

test("reads a plain list, in each way that people write one", async () => {
  const text =
    '# ours\ngpu[1-2]\n\n  admin@k40:2200 \n"a", b;\nnode slots=8\ngpu1\nlocalhost:2201\nlocalhost:2202\n[::1]:22\n';
  expect(await logins(text)).toEqual([
    "a @a:",
    "b @b:",
    "gpu1 @gpu1:",
    "gpu2 @gpu2:",
    "ip6---1 @::1:22",
    "k40 admin@k40:2200",
    "localhost @localhost:2201",
    "localhost-2202 @localhost:2202",
    "node @node:",
  ]);
  expect(await logins("- a\n- b\n")).toEqual(await logins('["a", "b"]'));
});

test("--limit takes any group that holds a host", async () => {
  const { nodes } = await readInventory(write("hosts", ini), {});
  const within = (limit: string) => nodes.map((it) => it.name).filter(limitMatcher(limit, nodes));
  expect(within("old")).toEqual(["gpu10", "k40"]);
  expect(within("lab")).toHaveLength(5);
});

test("says what it does not read, and never repeats a password", async () => {
  const file = write("hosts", "a ansible_password=hunter2 ansible_ssh_common_args='-J b'\n");
  const read = await readInventory(file, {});
  expect(read.warnings.join()).toMatch(/ansible_ssh_common_args is not read.*ansible_password is not read/);
  expect(JSON.stringify(read)).not.toContain("hunter2");
});

test.each([
  ["a\nour GPU servers\n", /hosts:2 {2}This line is not a host/],
  ["a ansible_password=two words\n", /^(?!.*words).*hosts:1/s],
  ["a\ngpu[9:1]\n", /hosts:2 .*stands for no host/],
  ["g[1:9999]h[1:9999]\n", /more than 10000/],
  ["-oProxyCommand\n", /hosts:1 .*is not a host/],
  ["a ansible_port=ssh\n", /hosts:1 .*not a port/],
  ['a ansible_host="{{ x }}"\n', /ansible_host is a template/],
  ["[a]\nh\n[a:children]\nb\n[b:children]\na\n", /groups hold one another/],
  ["#!/usr/bin/env python\n", /ansible-inventory -i \S+\/hosts --list > hosts\.json/],
  ["nodes:\n  gpu01:\n", /hosts:2 .*\n.*--fleet/],
  ["# none\n", /names no host/],
])("refuses %j", async (text, message) => {
  await expect(logins(text)).rejects.toThrow(message);
});

test("any text is read or refused with its line", () => {
  const pieces = fc.constantFrom(..."[]:=,;#'\" \n\n@-ab019".split(""), "vars", "children", "__proto__");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 40 }), (parts) => {
      try {
        for (const name of readIni(parts.join(""), "hosts").hosts.keys())
          expect(name).toMatch(/^(?!-|__|.*::)[\w.:#=%-]+$/);
      } catch (error) {
        expect(error).toBeInstanceOf(FleetError);
        expect((error as Error).message).toMatch(/^hosts:\d+ /);
      }
    }),
    { seed: 5, numRuns: 2000 },
  );
});
