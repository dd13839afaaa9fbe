#!/bin/sh
# check-node.sh "WRITTEN..." "RUN_FROM..." packages|"" "PINNED_NAME...": as root. It changes nothing, and fails with the
# cause and the fix if a change that writes in those folders, runs programs from these, or installs packages would fail.
# It prints `cut-off` if a transaction of ours is unfinished, and `contested` if holds or pins may stand in the way.
. ../apt/probe/beaten-pins.sh
. ../apt/install/dpkg-state.sh
. ./files/machine-marks.sh

require_own_folders
# shellcheck disable=SC2086
require_writable $1
# shellcheck disable=SC2086
require_executable $2
# An unfinished driver change is put back with dpkg alone, from any state.
[ -n "$3" ] && has dpkg && ! recorded driver-change || exit 0

errors=$(source_errors)
[ -z "$errors" ] || die "apt does not work on the node:" "$errors" "Repair that, so that \`sudo apt-get update\` runs."
parts=
eval "$(apt-config shell parts Dir::Etc::PreferencesParts/d)"
[ "$parts" = /etc/apt/preferences.d/ ] ||
  die "apt does not read /etc/apt/preferences.d, so gpunode's pins would not hold." \
    "Remove Dir::Etc::PreferencesParts from the node's apt.conf."
require_sound_dpkg
if is_cut_off; then
  echo cut-off
elif [ -n "$(pins_naming rivals "$4")" ] || dpkg --get-selections | grep -q '[[:space:]]hold$'; then
  echo contested
fi
