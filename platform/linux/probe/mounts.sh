#!/bin/sh
# Part of the probe: finds the mount that hangs, and leaves no process behind.

# Asks each mount that depends on a server, and waits for none. A process that touches a dead mount may never end,
# so this is for when something has hung already. The path is as the kernel writes it, with \040 for a space.
ask_mounts() {
  while read -r _ mount type _; do
    case $type in
      nfs | nfs4 | cifs | smb3 | ceph | lustre | gpfs | beegfs | wekafs | panfs | afs | 9p | virtiofs | fuse | fuseblk | fuse.*)
        say "asked $type $mount"
        (
          folder=$(printf '%s\n' "$mount" | sed 's/\\/\\0/g')
          stat -f "$(printf %b "$folder")" >/dev/null
          # After `watched` has given up, this could land within another line.
          if [ -z "${sleeper:-}" ] || kill -0 "$sleeper"; then say "answered $type $mount"; fi
        ) &
        ;;
    esac
  done </proc/self/mounts
}

wait_for_mounts() { ask_mounts && wait; }

# stalled WHAT: a path that is not essential hung, and the probe goes on without it.
stalled() {
  say "stalled $*"
  [ -n "${has_asked:-}" ] || watched 2 wait_for_mounts
  has_asked=yes
}

# With GPUNODE_WATCHDOG, standard input stays open while gpunode waits. A line on it asks why the probe is slow. At its
# end, whatever is left of the probe is killed, though only if the process group is this login's own.
if [ -n "${GPUNODE_WATCHDOG:-}" ]; then
  exec 9<&0 </dev/null
  (
    exec >&8
    trap '' TERM HUP PIPE
    kill -0 "-$$" && group=$$ || group=
    # Even the search for a program hangs where a folder in PATH is on the dead mount.
    PATH=/usr/bin:/bin
    while read -r _ <&9; do ask_mounts; done
    [ -z "$group" ] || kill -KILL "-$group"
  ) &
  exec 9<&-
fi
exec 8>&-
