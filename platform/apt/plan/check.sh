#!/bin/sh
# check_package_manager "PINNED_NAME...": fails with the cause and the fix if apt or dpkg cannot install anything.
# It prints `cut-off` if a transaction of ours is unfinished, and `contested` if holds or pins may stand in the way.
. ../probe/beaten-pins.sh
. ../install/dpkg-state.sh

check_package_manager() {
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
  elif [ -n "$(pins_naming rivals "$1")" ] || dpkg --get-selections | grep -q '[[:space:]]hold$'; then
    echo contested
  fi
}
