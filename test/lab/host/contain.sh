#!/bin/sh
# Usage: contain.sh COMMAND...
# Runs COMMAND where it cannot bring this machine down. It has a PID namespace and a session of its own, so that no
# signal gets out, and shares the labs' limits on memory, processes and disk. All that it starts ends with it.
set -u
here=$(dirname "$0")
# shellcheck source=test/lab/host/cgroups.sh
. "$here/cgroups.sh"
find_cgroups ''

exec 3<&0
(
  # The last lab to end removes the cgroups, and may do so just now.
  for _ in 1 2 3; do each_cgroup make_cgroup 2>/dev/null && break; done
  [ -n "$cgroups" ] && each_cgroup join_cgroup 2>/dev/null ||
    echo "lab: No cgroup can be made here, so only this container's or machine's own limits bound memory and processes." >&2
  exec setpriv --pdeathsig KILL unshare --pid --fork --kill-child setsid sh "$here/watch-room.sh" "$@"
) <&3 3<&- &
child=$!
exec 3<&-
# The namespace takes a moment to empty, and its cgroups cannot be removed before.
trap 'kill -s KILL $child; sleep 1' HUP INT TERM
wait $child
status=$?
each_cgroup remove_cgroup
exit $status
