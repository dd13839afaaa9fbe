// Ansible's contenders. Their playbooks are in playbooks/.
import fs from "node:fs";
import path from "node:path";
import { loadLeanScript } from "../system/script";
import { type Contender, requireEvery } from "./contender";
import { type BenchFleet, stack } from "./fleet";
import { multiplexing, socketsOf, sshArguments } from "./openssh";

const pinFile = "/etc/apt/preferences.d/00-gpunode.pref";
const files = [
  "/usr/share/keyrings/gpunode-cuda.gpg",
  "/etc/apt/sources.list.d/gpunode-cuda.list",
  pinFile,
  "/etc/profile.d/zz-gpunode.sh",
  "/etc/ld.so.conf.d/0000-gpunode.conf",
];

/** What the playbooks are to find is what gpunode left on the first node. */
function writeInventory({ lab, names }: BenchFleet, given: string): void {
  const node = lab.node("node1");
  const read = (file: string): string => fs.readFileSync(node.path(file), "utf8");
  const target = (link: string): string =>
    fs.readlinkSync(path.join(node.path(path.dirname(link)), path.basename(link)));
  for (const file of files) fs.copyFileSync(node.path(file), path.join(given, path.basename(file)));
  fs.writeFileSync(path.join(given, "examine.sh"), loadLeanScript("audit/probe/probe.sh"));
  const pins = read(pinFile).matchAll(/^Package: (\S+)\nPin: version (\S+)$/gm);
  const vars = {
    given,
    files,
    cuda: stack.cuda,
    pinned: [...pins].map(([, name, version]) => `${name}=${version}`),
    variables: /^# >>>.*\n([^]*)^# <<</m.exec(read("/etc/environment"))?.[1],
    links: Object.fromEntries(["/opt/gpunode/current", "/usr/local/cuda"].map((it) => [it, target(it)])),
  };
  const hosts = Object.fromEntries(names.map((name) => [name, null]));
  fs.writeFileSync(path.join(given, "inventory.json"), JSON.stringify({ all: { hosts, vars } }));
}

/** The nodes on which this many tasks ran, and none changed anything or failed. */
export function cleanInRecap(output: string, tasks: number): string[] {
  const line = new RegExp(`^(\\S+) +: ok=${tasks} +changed=0 +unreachable=0 +failed=0 +skipped=0 `, "gm");
  return [...output.matchAll(line)].map(([, name = ""]) => name);
}

export function ansibleContenders(
  fleet: BenchFleet,
  forks: number,
): Record<"playbook" | "task" | "raw" | "enforce", Contender> {
  const { lab, names } = fleet;
  const given = path.join(lab.dir, "ansible");
  fs.mkdirSync(given);
  writeInventory(fleet, given);
  fs.writeFileSync(path.join(given, "ansible.cfg"), "");

  const sockets = socketsOf(fleet, forks);
  const env = {
    LC_ALL: "C.UTF-8",
    ANSIBLE_CONFIG: path.join(given, "ansible.cfg"),
    ANSIBLE_HOME: path.join(given, "home"),
    ANSIBLE_FORKS: String(forks),
    ANSIBLE_PIPELINING: "true",
    ANSIBLE_SSH_ARGS: [...sshArguments, ...multiplexing].join(" "),
    ANSIBLE_SSH_USETTY: "false",
    ANSIBLE_PYTHON_INTERPRETER: "/usr/bin/python3",
    ANSIBLE_TIMEOUT: "60",
  };
  const playbook = (name: string, tasks: number): Contender => ({
    command: [
      "/usr/bin/ansible-playbook",
      ...["-i", path.join(given, "inventory.json"), path.join(__dirname, "playbooks", `${name}.yaml`)],
    ],
    env,
    after: sockets.close,
    check: ({ stdout }) => requireEvery(names, cleanInRecap(stdout, tasks), `unchanged by ${tasks} tasks`),
  });
  return {
    playbook: playbook("audit", 7),
    task: playbook("script", 1),
    raw: { ...playbook("raw", 1), before: sockets.open },
    enforce: {
      ...playbook("enforce", 4),
      wasGoingWell: ({ stdout }) => /^ok: /m.test(stdout) && !/^(changed|failed|fatal): /m.test(stdout),
    },
  };
}
