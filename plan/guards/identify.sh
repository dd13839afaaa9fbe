#!/bin/sh
# Prints which machine this is, and a fingerprint of each of gpunode's folders that another machine could have too.
# It needs no root and changes nothing.
. ../../platform/linux/files/machine-marks.sh

say_folder() {
  [ -e "$1/$MARK" ] || [ ! -d "$HOME_FOLDER/generations" ] || echo "unmarked $1"
  printf 'folder %s %s %s\n' "$1" "$(stat -c '%i %z' "$real" | tr ' ' _)" "$real"
}

export TZ=UTC
echo "machine $this_boot"
cat /etc/ssh/ssh_host_*_key.pub 2>/dev/null | awk '$1 ~ /^(ssh|ecdsa)-/ { print "host-key", $1, $2 }'
for_separate_folders say_folder
