#!/bin/sh
# Usage: watch-room.sh COMMAND...
# As the first process of a PID namespace: runs COMMAND, and ends the namespace if the labs take too much of the disk or
# the machine is short of memory. Labs that start in different cgroups each have a limit, which together may be too much.
set -u
[ $$ = 1 ] || exit 70
cache=${GPUNODE_LAB_CACHE:-/var/cache/gpunode-lab}
most_mb=${GPUNODE_LAB_DISK_MB:-40960} spare_mb=${GPUNODE_LAB_SPARE_MB:-2048}
spare_memory_mb=${GPUNODE_LAB_SPARE_MEMORY_MB:-256}
mkdir -p "$cache"

# Counting the labs' files is slow, so it is done only when the disk has filled by enough to have passed the limit.
watch() {
  count_below=''
  while sleep 0.5; do
    while read -r name available_kb _ && [ "$name" != MemAvailable: ]; do :; done </proc/meminfo
    if [ $((available_kb >> 10)) -lt "$spare_memory_mb" ]; then
      echo "lab: Stopped, because this machine has less than $spare_memory_mb MB of memory available. Run fewer labs at once." >&2
      return
    fi
    # A lab at its limit of processes keeps this from starting, and is then ended too.
    blocks=$(stat -f -c '%a * %S' "$cache") || break
    # shellcheck disable=SC2004
    free_mb=$((($blocks) >> 20))
    if [ "$free_mb" -lt "$spare_mb" ]; then
      echo "lab: Stopped, because the disk of $cache has less than $spare_mb MB free. Make room, or set GPUNODE_LAB_CACHE." >&2
      return
    fi
    : "${count_below:=$((free_mb - most_mb / 4))}"
    [ "$free_mb" -lt "$count_below" ] || continue
    used_mb=$(du -sxm "$cache/labs" 2>/dev/null | cut -f 1)
    if [ "${used_mb:=0}" -gt "$most_mb" ]; then
      echo "lab: Stopped, because the labs in $cache/labs take more than $most_mb MB. GPUNODE_LAB_DISK_MB sets that limit." >&2
      return
    fi
    count_below=$((free_mb - (most_mb - used_mb)))
  done
  exit 1
}

trap 'exit 70' USR1
exec 3<&0
(
  trap '[ $? = 0 ] || echo "lab: Stopped, because no more processes could start. GPUNODE_LAB_TASKS sets that limit." >&2
    kill -s USR1 $$' EXIT
  watch
) >/dev/null 3<&- &
"$@" <&3 3<&- &
wait $!
