#!/bin/sh
# Usage: unpack-node.sh REPOSITORY_URL KEY_BASE64
# On a new lab node: puts back what pack-node.sh packed, from /tmp/node.tar.gz, for this lab's repository.
set -eu
cd /
notes=root/recorded
tar -xzf tmp/node.tar.gz $notes
xargs -r apt-get install -qy --no-install-recommends <$notes/debian-packages
for file in passwd group shadow gshadow; do cat $notes/$file >>etc/$file; done
tar -xzf tmp/node.tar.gz --keep-directory-symlink
cat $notes/status >>var/lib/dpkg/status
xargs -r apt-mark auto <$notes/automatic
ldconfig

sed -i "s|http://[^/]*/cuda/repos|$1|" etc/apt/sources.list.d/gpunode-cuda.list
echo "$2" | base64 -d >usr/share/keyrings/gpunode-cuda.gpg
apt-get -qq update
