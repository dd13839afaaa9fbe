#!/bin/sh
# Usage: pack-node.sh SED_SCRIPT
# On a lab node that a release has provisioned: packs all that it left there in /tmp/node.tar.gz, with owners, modes,
# times and links. Debian's own packages are only named. /root/before has the packages that the node began with.
set -eu
cd /
notes=root/recorded
mkdir $notes
sed -i "$1" var/lib/gpunode/history.jsonl var/lib/gpunode/notes/history var/lib/gpunode/operator.lock

# shellcheck disable=SC2016
dpkg-query -W -f '${Package} ${Maintainer}\n' | awk 'NR == FNR { had[$1]; next } !($1 in had)' root/before - >tmp/added
own=$(awk '/gpunode lab/ { print $1 }' tmp/added)
awk '!/gpunode lab/ { print $1 }' tmp/added >$notes/debian-packages
echo "$own" | xargs dpkg-query -s >$notes/status
apt-mark showauto | awk 'NR == FNR { added[$1]; next } $1 in added' tmp/added - >$notes/automatic
for file in passwd group shadow gshadow; do grep '^gpunode' etc/$file >$notes/$file; done

# These go in first and are then deleted, which leaves a generation's hard links to them.
xargs -r dpkg -L <$notes/debian-packages | sed -n 's|^/\(usr/.*\)|\1|p' |
  xargs -r sh -c 'find "$@" -maxdepth 0 -type f -links +1 2>/dev/null || true' sh >tmp/linked
{
  cat tmp/linked
  for name in $own; do
    dpkg -L "$name" | sed -n 's|^/\([a-z]\)|\1|p' | while read -r file; do [ -d "$file" ] || echo "$file"; done
    ls "var/lib/dpkg/info/$name".*
  done
  find $notes etc/environment opt/gpunode usr/local/cuda* var/lib/dpkg/alternatives/cu* etc/alternatives/cu*
  # These tell who installed each package.
  ls var/log/apt/history.log var/log/dpkg.log
  find var/lib/gpunode \( -name jobs -o -name reserve \) -prune -o -print
  find etc/apt etc/profile.d etc/ld.so.conf.d usr/share/keyrings -name '*gpunode*'
} | awk '!seen[$0]++' | tar -cf tmp/node.tar --format=posix --no-recursion -T -
[ ! -s tmp/linked ] || tar --delete -f tmp/node.tar -T tmp/linked
gzip -9n tmp/node.tar
