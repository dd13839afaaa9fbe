// Where the lab puts its cgroups, on copies of what /proc and /sys hold on each kind of machine.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { hostScript } from "../lab/processes";

function cgroupsOf(own: string, cgroupFiles: Record<string, string>): string[] {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "cgroups-"));
  const files = [
    ["proc/meminfo", "MemTotal:        8388608 kB"],
    ["proc/sys/kernel/pid_max", "4194304"],
    ["proc/self/cgroup", own],
    ...Object.entries(cgroupFiles).map(([name, text]) => [`sys/fs/cgroup/${name}`, text]),
  ];
  for (const [name, text] of files) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), `${text}\n`);
  }
  const script = '. "$0"; find_cgroups "$1"; each_cgroup echo';
  const printed = execFileSync("sh", ["-uc", script, hostScript("cgroups.sh"), root], {
    env: { PATH: process.env.PATH },
  });
  fs.rmSync(root, { recursive: true });
  return String(printed).replaceAll(`${root}/sys/fs/cgroup`, "").split("\n").slice(0, -1);
}

const name = "gpunode-lab-6144m-16384";
const delegating = { "cgroup.subtree_control": "cpu memory pids", "a/cgroup.subtree_control": "memory pids" };
const leaf = { "a/b/cgroup.subtree_control": "", "a/b/memory.max": "max", "a/b/pids.max": "max" };

test.each([
  [
    "version 1, beneath the present ones",
    "8:pids:/\n4:memory:/job\n1:cpu,cpuacct:/\n0::/",
    { "pids/tasks": "", "memory/job/tasks": "" },
    [`/pids/${name}`, `/memory/job/${name}`],
  ],
  ["version 1, in a container", "4:memory:/docker/1f", { "memory/tasks": "" }, [`/memory/${name}`]],
  ["version 1, from inside them", `4:memory:/${name}`, { [`memory/${name}/tasks`]: "" }, [`/memory/${name}`]],
  ["version 2, beside the present one", "0::/a/b", { ...delegating, ...leaf }, [`/a/${name}`]],
  [
    "version 2, within the limits of the present one",
    "0::/a/b",
    { ...delegating, ...leaf, "a/b/memory.max": String(2 ** 31), "a/b/pids.max": "900" },
    ["/a/gpunode-lab-2048m-900"],
  ],
  ["version 2, in a container that may have none", "0::/", { "cgroup.subtree_control": "" }, []],
])("%s", (_, own, files, expected) => expect(cgroupsOf(own, files)).toEqual(expected));
