#!/bin/sh
# Part of the probe: whether gpunode's pins hold. apt is asked only where an unmanaged pin may beat them.
. ./beaten-pins.sh

say_beaten_pins() {
  set -- -o APT::Color=false
  # apt would save its cache.
  [ ! -w /var/cache/apt ] || set -- "$@" -o Dir::Cache::pkgcache= -o Dir::Cache::srcpkgcache=
  # shellcheck disable=SC2046
  if [ -z "${closed_apt:-}" ] && policy=$(within 30 apt-cache "$@" policy $(say "$rivals" | awk '!seen[$1]++ { print $1 }')); then
    say_lines beaten-pin "$(say "$policy" | beaten_pins "$pinned_versions" "$rivals")"
  else
    say_lines unranked-pins "$(say "$rivals" | awk '!seen[$2]++ { print $2 }')"
  fi
}

check_pins() {
  pinned_names='' pinned_versions=''
  while read -r pin_field pin_value; do
    case $pin_field in
      Package:) pinned_names="$pinned_names $pin_value" ;;
      Pin:) pinned_versions="$pinned_versions ${pinned_names##* }=${pin_value#version }" ;;
    esac
  done </etc/apt/preferences.d/00-gpunode.pref
  [ -n "$pinned_names" ] || return 0
  rivals=$(pins_naming rivals "$pinned_names")
  [ -z "$rivals" ] || say_beaten_pins
}

at "apt's pins"
# The shell reads a file byte by byte, so gpunode's pins are read only if there are unmanaged pins too.
[ ! -f /etc/apt/preferences.d/00-gpunode.pref ] || for file in /etc/apt/preferences /etc/apt/preferences.d/*; do
  is_unmanaged_pin_file "$file" || continue
  check_pins
  break
done
