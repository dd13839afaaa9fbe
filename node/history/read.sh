#!/bin/sh
# Prints the node's history, when it last switched, and whether a run holds its lock. It needs no root.
state=/var/lib/gpunode
[ ! -e "$state/history.jsonl" ] || awk '{ print "line " $0 }' "$state/history.jsonl" || exit 1
[ -z "$(find "$state/in-use" -mmin -1 2>/dev/null)" ] || echo "in-use yes"
stat -c 'switched %Y' /opt/gpunode/current 2>/dev/null || true
