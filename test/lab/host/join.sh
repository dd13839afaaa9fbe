#!/bin/sh
# Usage: join.sh COMMAND...
# Runs COMMAND in the cgroups that contain.sh has made. When memory runs out, the kernel ends it before other programs.
# shellcheck source=test/lab/host/cgroups.sh
. "${0%/*}/cgroups.sh"
find_cgroups ''
each_cgroup join_cgroup 2>/dev/null
echo 500 >/proc/self/oom_score_adj
exec "$@"
