#!/bin/sh
# NVIDIA's packages bring files for /etc/ld.so.conf.d, which would give every program their libraries at once.
. ../../linux/jobs/step.sh

HELD_BACK=$STATE/loader-files

# hold_back_loader_files PACKAGE...: has dpkg put them elsewhere. One that is there already is in use, and stays.
hold_back_loader_files() {
  mkdir -p "$HELD_BACK"
  printf '%s\n' "$@" | awk '{ split($1, part, "-") }
    $1 == "cuda-toolkit-config-common" { print "000_cuda.conf" }
    $1 ~ /^cuda-toolkit-[0-9]+-config-common$/ { print 1000 - part[3] "_cuda-" part[3] ".conf" }
    $1 ~ /^cuda-cudart-[0-9]+-[0-9]+$/ && part[3] < 12 { print "cuda-" part[3] "-" part[4] ".conf" }
    $1 ~ /^libcufile-[0-9]+-[0-9]+$/ { print "gds-" part[2] "-" part[3] ".conf" }' |
    while read -r name; do
      [ -e "/etc/ld.so.conf.d/$name" ] || dpkg-divert --local --quiet --divert "$HELD_BACK/$name" --add "/etc/ld.so.conf.d/$name" 2>/dev/null
    done
}

# When gpunode is removed, a package that stays because something else needs it gets its file back.
give_back_loader_files() {
  [ -d "$HELD_BACK" ] || return 0
  dpkg-divert --list "$HELD_BACK/*" | awk '{ print $4, $NF }' | while read -r file held; do
    if [ -f "$held" ] && [ ! -e "$file" ] && dpkg-query -S "$file" | grep -qv diversion; then write_file "$file" <"$held"; fi
    dpkg-divert --local --quiet --remove "$file" 2>/dev/null
  done
  rm -r "$HELD_BACK"
  ldconfig
}
