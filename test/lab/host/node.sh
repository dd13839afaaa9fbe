#!/bin/sh
# Usage: node.sh DIR LAYERS NAME ADDRESS KEEPER_PID
# Is one node's machine, in mount and network namespaces of its own: holds its disk and its network card,
# and powers it on for each line of standard input.
set -eu
dir=$1 layers=$2 name=$3 address=$4 keeper=$5
here=$(dirname "$0")
umask 022

mkdir "$dir/upper" "$dir/work" "$dir/root"
options=lowerdir=$layers,upperdir=$dir/upper,workdir=$dir/work,redirect_dir=on
# `volatile` (Linux 5.10) makes every sync free.
mount -t overlay overlay -o "$options,volatile" "$dir/root" 2>/dev/null ||
  mount -t overlay overlay -o "$options" "$dir/root"
sh "$here/seed.sh" "$dir"

port=port${address##*.}
ip link set lo up
ip link add eth0 type veth peer name "$port" netns "/proc/$keeper/ns/net"
ip address add "$address/24" dev eth0
ip link set eth0 up
nsenter -t "$keeper" -n ip link set "$port" master switch up

read -r pid _ </proc/self/stat
echo "$pid"
while read -r _; do
  status=64
  while [ "$status" = 64 ]; do
    status=0
    unshare --mount --uts --ipc --pid --fork --kill-child \
      sh "$here/boot.sh" "$dir" "$name" /usr/lib/gpunode-lab/init.sh </dev/null >&2 || status=$?
    rm -rf "$dir/pid" "$dir/root/run"
  done
  : >"$dir/off"
done
