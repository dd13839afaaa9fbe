#!/bin/sh
# site-command.sh [SHELL]: runs the text in GPUNODE_COMMAND with the login's shell, as `ssh node TEXT` would. It prints
# "waiting" if it must wait, then "ended", then the end of the command's output.

# The command of an interrupted run keeps running, and must end before this one starts.
exec 9</opt/gpunode/generations
flock -n 9 || { echo waiting && flock 9; }

# The login may be older than the switch, so the variables that a new one would get are set here.
# shellcheck source=/dev/null
[ ! -r /etc/profile.d/zz-gpunode.sh ] || . /etc/profile.d/zz-gpunode.sh
shell=${1:-${SHELL:-/bin/sh}}

# A pipe would break with the connection, and kill the command half-way or a daemon that it has started.
output=$(mktemp) || exit
# shellcheck disable=SC2094
exec 8>"$output" 7<"$output"
rm -f "$output"

# The text stays off the command line, which other users can read. csh cannot evaluate a variable of several lines.
# shellcheck disable=SC2016
case $shell in
*csh) "$shell" -c "$GPUNODE_COMMAND" ;;
*) "$shell" -c 'eval "$GPUNODE_COMMAND"' ;;
esac >&8 2>&8 7<&- 8>&- 9<&-
code=$?
echo ended
tail -c 1048576 <&7
exit "$code"
