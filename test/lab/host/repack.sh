#!/bin/sh
# Usage: repack.sh INDEX PACKAGE...
# On a node's disk: packs Debian's packages again in /repacked, with zstd, and writes /Packages, an INDEX that has them.
# They hold the same files. Undoing xz would take a second of CPU on each node that installs them.
set -eu
cp "$1" /Packages
shift
mkdir /repacked
cd /run
apt-get -o APT::Sandbox::User=root download "$@"
for name; do
  deb=$(echo "$name"_*.deb)
  dpkg-deb --raw-extract "$deb" "$name"
  dpkg-deb -Zzstd -z3 --build "$name" "/repacked/$deb"
  sed -i "/^Package: $name\$/,/^\$/ {
    s|^Filename: .*|Filename: pool/repacked/$deb|
    s|^Size: .*|Size: $(stat -c %s "/repacked/$deb")|
    s|^SHA256: .*|SHA256: $(sha256sum <"/repacked/$deb" | cut -c 1-64)|
    /^MD5sum: /d
  }" /Packages
done
