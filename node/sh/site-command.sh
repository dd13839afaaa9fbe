#!/bin/sh
# Runs the text in GPUNODE_COMMAND with the login's shell, as `ssh node TEXT` would. The login may be older than the
# switch, so the variables that a new one would get are set here.
# shellcheck source=/dev/null
[ ! -r /etc/profile.d/zz-gpunode.sh ] || . /etc/profile.d/zz-gpunode.sh
shell=${1:-${SHELL:-/bin/sh}}
# The text stays off the command line, which other users can read. csh cannot evaluate a variable of several lines.
# shellcheck disable=SC2016
case $shell in
*csh) "$shell" -c "$GPUNODE_COMMAND" ;;
*) "$shell" -c 'eval "$GPUNODE_COMMAND"' ;;
esac 2>&1
