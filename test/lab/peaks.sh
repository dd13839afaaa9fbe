#!/bin/sh
# Usage: peaks.sh COMMAND...
# Runs COMMAND, then prints by how much this machine's memory, disk and tasks rose at most. Other work counts too.
# Each second's sample is flushed to the file $PEAKS_LOG, if that is set, which so outlasts a crash.
set -u
log=${PEAKS_LOG:-$(mktemp)}
disk=${GPUNODE_LAB_CACHE:-/var/cache/gpunode-lab}
until [ -d "$disk" ]; do disk=$(dirname "$disk"); done

# Seconds since the boot, MB of memory, MB of disk, tasks (processes and their threads), and seconds of CPU.
sample() {
  df -Pm "$disk" | awk -v tick="$(getconf CLK_TCK)" '
    FILENAME ~ /uptime/ { now = $1 }
    FILENAME ~ /loadavg/ { tasks = substr($4, index($4, "/") + 1) }
    $1 == "MemTotal:" { memory = $2 }
    $1 == "MemAvailable:" { memory -= $2 }
    $1 == "cpu" { cpu = $2 + $3 + $4 + $7 + $8 }
    { disk = $3 }
    END { printf "%d %d %d %d %d\n", now, memory / 1024, disk, tasks, cpu / tick }
  ' /proc/uptime /proc/loadavg /proc/meminfo /proc/stat - >>"$log"
  [ -z "${PEAKS_LOG:-}" ] || sync "$log"
}

: >"$log"
sample
while sleep 1 && kill -0 $$ 2>/dev/null; do sample; done &
sampler=$!
"$@"
status=$?
kill $sampler
sample
awk '
  { for (i = 1; i <= NF; i++) { if (NR == 1) first[i] = $i; if ($i - first[i] > rise[i]) rise[i] = $i - first[i] } }
  END { printf "%d s, %d s of CPU. Peaks above the start: %d MB of memory, %d MB of disk, %d tasks.\n",
    rise[1], rise[5], rise[2], rise[3], rise[4] }' "$log" >&2
[ -n "${PEAKS_LOG:-}" ] || rm "$log"
exit $status
