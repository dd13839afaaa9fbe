#!/bin/sh
# Stands in for sync, which with no file would wait for every filesystem of the machine that runs the lab.
[ $# != 0 ] || set -- -f /
exec /usr/lib/gpunode-lab/sync "$@"
