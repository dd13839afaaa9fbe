#!/bin/sh
# hold-lock.sh WHO: holds the node's lock for as long as a heartbeat comes on standard input. A controller that
# vanishes without closing its connection loses the lock within a minute.
. ../files/machine-marks.sh

require_own_folders
require_writable "$STATE" "$HOME_FOLDER" /etc
mkdir -p "$STATE"
(umask 077 && : >>"$STATE/operator.lock")
exec 9>>"$STATE/operator.lock"
if ! flock -n 9; then
  printf 'waiting %s\n' "$(cat "$STATE/operator.lock")"
  flock -w 75 9 || exit 1
fi
claim_folders
printf '%s' "$1" >"$STATE/operator.lock"
# This file lets a login without root tell a change under way from one that was cut off.
touch "$STATE/in-use" || true
echo held
while [ -n "$(timeout 60 head -c 1)" ]; do touch -c "$STATE/in-use" || true; done
rm -f "$STATE/in-use"
