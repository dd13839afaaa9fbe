#!/bin/sh
# stage-driver.sh KEY OLD NEW PACKAGE...: changes no package.
. ../../../platform/apt/driver/cache.sh

key=$1
shift
apt_recover
rm -f "$STATE/notes/driver-staged"
# What was kept for another change.
grep -qsxF "$key" "$CHANGE/key" || rm -rf "$CHANGE"
echo "$key" | write_file "$CHANGE/key"
apt_update
fill_cache "$@"
echo "$key" | write_file "$STATE/notes/driver-staged"
