#!/bin/sh
# Puts the old driver's packages back. It uses dpkg alone, which unlike apt works on a half-installed system.
. ./cache.sh

# Run this after fill_cache.
remember_packages() {
  package_states >"$CHANGE/packages"
  packages_in_state config-files >"$CHANGE/configured"
  apt-mark showauto | only_driver_packages >"$CHANGE/automatic"
  cp "$WORK/way-back" "$CHANGE/way-back"
}

forced_dpkg() { wait_for_lock dpkg --force-confdef --force-confold "$@"; }

# shellcheck disable=SC2046
restore_packages() {
  package_states >"$WORK/packages"
  ! cmp -s "$WORK/packages" "$CHANGE/packages" || return 0
  # What came along and is no part of a driver, such as kernel headers, stays: the old module may need it too.
  awk 'NR == FNR { was[$1] = 1; next } !($1 in was) { print $1, $3 }' "$CHANGE/packages" "$WORK/packages" >"$WORK/added"
  { only_driver_packages <"$WORK/added" && { grep -E ' (half-installed|unpacked)$' "$WORK/added" || true; }; } |
    cut -d' ' -f1 | sort -u >"$WORK/going"
  if [ -s "$WORK/going" ]; then
    forced_dpkg --remove --force-depends --force-remove-reinstreq $(cat "$WORK/going")
    awk -F: -v list="$CHANGE/configured" 'BEGIN { while ((getline name < list) > 0) had[name] = 1 } !($1 in had)' \
      "$WORK/going" >"$WORK/to-purge"
    [ ! -s "$WORK/to-purge" ] || forced_dpkg --purge $(cat "$WORK/to-purge")
  fi
  forced_dpkg --unpack --force-depends --force-breaks --force-conflicts --force-overwrite --force-confmiss \
    $(while read -r name version; do old_deb "$name" "$version"; done <"$CHANGE/way-back")
  # It also fails for a package that is not the driver's. The next check is the one that counts.
  forced_dpkg --force-confmiss --configure -a || true
  package_states | sed -n 's/ installed$//p' >"$WORK/packages"
  unrestored=$(grep -vxFf "$WORK/packages" "$CHANGE/way-back" | tr '\n' ' ')
  [ -z "$unrestored" ] || die "These packages could not be put back: $unrestored"
  [ ! -s "$CHANGE/automatic" ] || apt-mark auto $(cat "$CHANGE/automatic") || true
  : >"$CHANGE/old-initramfs"
  # So that a second try, after a reboot, does not build the modules again.
  package_states | write_file "$CHANGE/packages"
}
