#!/bin/sh
# Gives a script that runs outside a job a $WORK folder, which is removed when the script ends.
. ./filesystems.sh

require_writable /var/tmp
WORK=$(mktemp -d /var/tmp/gpunode.XXXXXX)
trap 'rm -rf "$WORK"' EXIT
trap 'exit 1' HUP INT TERM PIPE
