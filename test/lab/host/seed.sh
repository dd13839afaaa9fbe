#!/bin/sh
# Usage: seed.sh DIR
# Puts the node's own files and the stand-ins on its disk, DIR/root.
set -eu
dir=$1
hardware=$(dirname "$0")/../hardware
lab=usr/lib/gpunode-lab
umask 022

# From here, an absolute link on the node's disk would lead to this machine's own files.
outside=$(cd "$dir/seed" && find . -print0 | (cd "$dir/root" && xargs -0 realpath -m --relative-base=. $lab/sync usr/bin))
case $outside in /* | *"
/"*)
  echo "A link on the disk of ${dir##*/} leads out of it, so the lab cannot write the node's own files." >&2
  exit 1
  ;;
esac

cp -R "$dir/seed/." "$dir/root"
install -m 755 "$hardware"/*.sh "$dir/root/$lab"
[ -e "$dir/root/$lab/sync" ] || cp -P "$dir/root/usr/bin/sync" "$dir/root/$lab/sync"
ln -sfT /$lab/sync.sh "$dir/root/usr/bin/sync"
ln -sfT /$lab/dmesg.sh "$dir/root/usr/bin/dmesg"
