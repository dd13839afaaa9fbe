#!/bin/sh
# The cgroups that all labs of this machine share, and their limits. No other cgroup is ever changed.

# Sets $memory_mb, $tasks and $cgroups, from /proc and /sys under the folder $1.
find_cgroups() {
  top=$1/sys/fs/cgroup cgroups=''
  read -r _ memory_kb _ <"$1/proc/meminfo"
  # dash reads a byte at a time, and /proc/sys gives a number only in one piece.
  most_tasks=$(cat "$1/proc/sys/kernel/pid_max")
  memory_mb=${GPUNODE_LAB_MEMORY_MB:-$((memory_kb * 3 / 4096))}
  tasks=${GPUNODE_LAB_TASKS:-$((most_tasks < 32768 ? most_tasks / 2 : 16384))}
  while IFS=: read -r _ controllers own; do
    case ,$controllers, in
      *,memory,* | *,pids,*)
        parent=$top/$controllers${own%/}
        # A container has its own cgroup at the top, under the name that its host gave it.
        [ -d "$parent" ] || parent=$top/$controllers
        ;;
      ,,) find_delegating "$top${own%/}" || continue ;;
      *) continue ;;
    esac
    name=gpunode-lab-${memory_mb}m-$tasks
    cgroups="$cgroups${parent%/"$name"}/$name
"
  done <"$1/proc/self/cgroup"
}

# In version 2 a cgroup with processes cannot limit its children. So this sets $parent to the nearest one above that
# can, and takes over the limits of those that it passes.
find_delegating() {
  parent=$1
  until grep -qs 'memory.*pids' "$parent/cgroup.subtree_control"; do
    [ "$parent" != "$top" ] || return 1
    limit=$(grep -sx '[0-9]*' "$parent/memory.max") && [ $((limit >> 20)) -lt "$memory_mb" ] && memory_mb=$((limit >> 20))
    limit=$(grep -sx '[0-9]*' "$parent/pids.max") && [ "$limit" -lt "$tasks" ] && tasks=$limit
    parent=${parent%/*}
  done
}

each_cgroup() {
  while IFS= read -r cgroup; do
    [ -z "$cgroup" ] || "$@" "$cgroup" || return 1
  done <<END
$cgroups
END
}

# 0 is the process that writes it.
join_cgroup() { echo 0 >"$1/cgroup.procs"; }

make_cgroup() {
  mkdir -p "$1" || return 1
  bytes=$((memory_mb << 20))
  for setting in memory.limit_in_bytes=$bytes memory.memsw.limit_in_bytes=$bytes memory.max=$bytes memory.swap.max=0 \
    pids.max=$tasks; do
    [ ! -e "$1/${setting%=*}" ] || echo "${setting#*=}" >"$1/${setting%=*}" || return 1
  done
  join_cgroup "$1"
}

# It stays for as long as another lab is in it.
remove_cgroup() { rmdir "$1" 2>/dev/null || true; }
