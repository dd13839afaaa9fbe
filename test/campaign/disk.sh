#!/bin/sh
# Usage: disk.sh DIR LAYERS
# In the mount namespace of a node that is off: gives it a disk of its own, in memory, over those layers.
set -eu
dir=$1 layers=$2
umask 022

umount -l "$dir/root"
if [ -d "$dir/disk" ]; then umount -l "$dir/disk"; fi
mount --mkdir -t tmpfs -o size=8g,mode=755 tmpfs "$dir/disk"
mkdir "$dir/disk/upper" "$dir/disk/work"
mount -t overlay overlay -o "lowerdir=$layers,upperdir=$dir/disk/upper,workdir=$dir/disk/work,redirect_dir=on" "$dir/root"
sh "$(dirname "$0")/../lab/host/seed.sh" "$dir"
