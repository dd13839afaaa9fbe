#!/bin/sh
# Stands in for reboot, poweroff and shutdown: asks the node's first process to end.
grep -qa /usr/lib/gpunode-lab/init.sh /proc/1/cmdline || {
  echo "This is not a lab node, so nothing was stopped." >&2
  exit 1
}
signal=USR2
case "${0##*/} $* " in reboot* | shutdown*" -r "*) signal=USR1 ;; esac
kill -s "$signal" 1 2>/dev/null || {
  echo "Call to Reboot failed: Access denied" >&2
  exit 1
}
