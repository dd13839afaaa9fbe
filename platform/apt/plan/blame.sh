#!/bin/sh
# For a dry run: finds which unmanaged holds and pins block it. apt's own errors rarely name them.
. ../probe/beaten-pins.sh
. ./private-apt.sh
. ../install/guard.sh

# solves_with OPTION...: whether apt can install $wanted then. If so, $WORK/moved has the packages that it would touch.
# shellcheck disable=SC2086,SC2154
solves_with() {
  apt_get --simulate "$@" install $wanted >"$WORK/other-way" 2>&1 || return 1
  { in_simulation Inst "$WORK/other-way" && in_simulation Remv "$WORK/other-way"; } | cut -d' ' -f1 >"$WORK/moved"
}

# After a dry run that failed: says which of the node's settings it would work without.
blame_settings() {
  if solves_with -o APT::Ignore-Hold=true -o APT::Get::allow-change-held-packages=true; then
    held=$(apt-mark showhold | grep -xFf "$WORK/moved" | tr '\n' ' ')
    [ -z "$held" ] || die "The change would move packages that are on hold: $held" "Release them with \`apt-mark unhold\`."
  fi
  release=
  eval "$(apt-config shell release APT::Default-Release)"
  if [ -n "$release" ] && solves_with -o APT::Default-Release=; then
    die "APT::Default-Release is $release, which keeps apt from the versions that it needs:" "$(apt_complaints)" \
      "Change that setting in the node's /etc/apt/apt.conf or apt.conf.d, or install those packages yourself."
  fi
  solves_with -o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null || return 0
  pins=$(pins_naming all "$(cat "$WORK/moved")" | head -n 8 | sed 's/ / is pinned in /')
  [ -z "$pins" ] || die "The node's apt pins keep out a package that is needed:" "$pins" "$(apt_complaints)" \
    "Change those pins, or install the package yourself."
}

# Prints the packages whose locked version apt will not rank first, once gpunode has pinned them.
# shellcheck disable=SC2086,SC2154
tell_beaten_pins() {
  rivals=$(pins_naming rivals "$pinned")
  [ -n "$rivals" ] || return 0
  for spec in $wanted; do
    case $spec in *=*) printf 'Package: %s\nPin: version %s\nPin-Priority: 1001\n\n' "${spec%%=*}" "${spec#*=}" ;; esac
  done >"$WORK/preferences/00-gpunode.pref"
  apt_cache policy $pinned | beaten_pins "$wanted" "$rivals" | sed 's/^/beaten-pin /'
}
