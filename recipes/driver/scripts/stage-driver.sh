#!/bin/sh
# stage-driver.sh KEY OLD NEW PACKAGE...: changes no package.
. ./driver-state.sh

key=$1
shift
recover_packages
rm -f "$STATE/notes/driver-staged"
# What was kept for another change.
grep -qsxF "$key" "$CHANGE/key" || rm -rf "$CHANGE"
echo "$key" | write_file "$CHANGE/key"
update_index
fill_cache "$@"
echo "$key" | write_file "$STATE/notes/driver-staged"
