#!/bin/sh
# Prints the id of the process from which gpunode's own login descends: the SSH server's process that serves this
# connection, or with `host: local` the operator's shell. Prints nothing where there is neither.
pid=$$
sessions=0
shell=
while [ "${pid:-0}" -gt 1 ]; do
  case $(cat "/proc/$pid/comm") in sshd* | dropbear)
    echo "$pid"
    exit
    ;;
  esac
  read -r _ parent _ session _ <<END
$(sed 's/.*) //' "/proc/$pid/stat")
END
  # The first session is this script's own, and sudo may add one that it leads itself.
  if [ "$pid" = "$session" ] && [ "$(cat "/proc/$pid/comm")" != sudo ]; then sessions=$((sessions + 1)); fi
  [ "$sessions" != 2 ] || shell=${shell:-$pid}
  last=$pid pid=$parent
done
echo "${shell:-${last:-}}"
