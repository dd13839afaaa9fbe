#!/bin/sh
# Usage: keeper.sh STATE
# Holds a lab's switch and its PID namespace until standard input ends, which it does however the owner dies.
# The kernel then ends every node and drops their mounts and links, so only the files are left to remove.
set -u
state=$1

# The lock tells a later lab's sweep that this folder is in use.
exec 9<"$state"
flock 9
# shellcheck disable=SC2016
sh "$(dirname "$0")/contain.sh" unshare --net sh -ec '
  ip link add switch type bridge
  ip link set switch up
  read -r pid _ </proc/self/stat
  echo "$pid"
  cat >/dev/null'
rm -rf --one-file-system "$state"
