// Real processes that hold a lab node's GPU, and a way to watch a drain wait for them.
import type { DrainSetting } from "../../model/drain";
import type { ApplyOptions, Outcome } from "../../node/outcome";
import { until } from "../until";
import type { LabNode } from "./node";

export async function asRoot(node: LabNode, script: string, args: string[] = []): Promise<string> {
  const { code, stdout, stderr } = await node.root(script, args);
  if (code !== 0) throw new Error(`${script}\nexited with ${code}: ${stdout}${stderr}`);
  return stdout.trim();
}

/** The lab's device files are links to /dev/null, which is the name that an open one would show. */
export async function makeDeviceFiles(node: LabNode): Promise<void> {
  await asRoot(
    node,
    "for it in ctl -uvm; do rm -f /dev/nvidia$it; install -m 666 /dev/null /dev/nvidia$it; done",
  );
}

export interface GpuUser {
  program: string;
  args?: string[];
  user?: string;
  /** Whether nvidia-smi lists it. */
  computes?: boolean;
  ignoresSigterm?: boolean;
}

/** Starts a process of that name that holds a device file, and gives its id. */
export function startGpuUser(
  node: LabNode,
  { program, args = [], user = "alice", computes, ignoresSigterm }: GpuUser,
): Promise<string> {
  const script = `program=/usr/local/bin/$1 user=$2 device=$3; shift 3
    [ -e "$program" ] || cp /bin/tail "$program"
    ${ignoresSigterm ? "trap '' TERM" : ""}
    setpriv --reuid "$user" "$program" "$@" -f /etc/hostname 5<"$device" </dev/null >/dev/null 2>&1 &
    until [ "$(readlink /proc/$!/exe)" = "$program" ]; do sleep 0.01; done
    echo $!`;
  return asRoot(node, script, [program, user, computes ? "/dev/nvidia-uvm" : "/dev/nvidiactl", ...args]);
}

export async function isRunning(node: LabNode, pid: string): Promise<boolean> {
  return (await node.root('readlink "/proc/$1/exe"', [pid])).code === 0;
}

export const done: Outcome = { status: "done", changed: true };

/** Options for a drain, with what it says. */
export function watched(drain?: DrainSetting, reboot = false) {
  const lines: string[] = [];
  const options: ApplyOptions = { name: "gpu01", drain, reboot, progress: (line) => lines.push(line) };
  const said = () => lines.join("\n");
  const says = (text: string) =>
    until(
      () => said().includes(text),
      () => `${text}\nin:\n${said()}`,
    );
  return { options, said, says };
}
