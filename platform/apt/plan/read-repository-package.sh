#!/bin/sh
# read-repository-package.sh LOCATION: what a repository's .deb would set up, as tagged lines.
. ./private-apt.sh

unpack_repository_package "$1"
echo "name $(dpkg-deb --field "$deb" Package)"
echo "version $(dpkg-deb --field "$deb" Version)"
echo "sha256 $(sha256_of "$deb")"
echo "size $(stat -Lc %s "$deb")"
cat "$WORK"/root/etc/apt/sources.list.d/*.list 2>/dev/null | awk '$1 == "deb"'
find "$WORK/root" -type f \( -name '*keyring*.gpg' -o -name '*.pub' \) | sort | while IFS= read -r key; do
  echo "key $(base64 -w 0 "$key")"
done
