// A folder of the lab's that several nodes mount stands for an NFS export.
import type { LabNode } from "./node";
import { mustRun } from "./processes";

/** The node cannot see the folder, so the mount is made here (open_tree) and attached there (move_mount). */
const attach = `my ($from, $pid, $to, $empty) = (@ARGV, "");
  my $tree = syscall(428, -100, $from, 1);
  open(my $namespace, "<", "/proc/$pid/ns/mnt") or die $!;
  $tree >= 0 && syscall(308, fileno($namespace), 0) == 0 && syscall(429, $tree, $empty, -100, $to, 4) == 0 or die $!;`;

/** It lasts until the node's next boot. */
export async function bindMount(node: LabNode, folder: string, place: string): Promise<void> {
  await mustRun(["perl", "-e", attach, folder, await node.initPid(), place]);
}
