#!/bin/sh
# Cleans up after gpunode, however it ends. Its input has "+ PID" for each process group that gpunode starts, and
# "- PID" for each that has ended. When that input ends, the groups that are left and the folder "$1" go.
awk '$1 == "+" { alive[$2] } $1 == "-" { delete alive[$2] } END { for (id in alive) print id }' |
  while read -r group; do kill -TERM "-$group"; done
rm -rf "$1"
