#!/bin/sh
# read-index.sh repository URL KEY_BASE64 PACKAGE_LOCATION
# read-index.sh distribution
# Prints the stanzas of the signed index, cut down to the fields and the packages that gpunode reads.
. ./private-apt.sh

if [ "$1" = repository ]; then
  use_repository "$2" "$3" "$4"
  wanted=.
else
  use_system_sources
  wanted='nvidia|cuda|openblas|^g[+][+]-[0-9.]+$'
fi
apt_get update >"$WORK/update.log" 2>&1 || true
found='' unsigned=''
: >"$WORK/stanzas"
for list in "$WORK"/lists/*Packages; do
  [ -f "$list" ] || continue
  # A list with no signature beside it is one that apt could not check.
  signed=${list%Packages}
  case $list in *_dists_*) signed=$(printf '%s' "$list" | sed -E 's/(_dists_[^_]+_).*/\1/') ;; esac
  if [ ! -f "${signed}InRelease" ] && [ ! -f "${signed}Release.gpg" ]; then
    # Only the host, since a path may hold a token.
    host=${list##*/} host=${host%%_*}
    case "$unsigned " in *" ${host:-file:} "*) ;; *) unsigned="$unsigned ${host:-file:}" ;; esac
    continue
  fi
  if [ "$1" = distribution ] && grep -qsx 'Origin: NVIDIA' "${signed}InRelease" "${signed}Release"; then continue; fi
  found=yes
  awk -v wanted="$wanted" -v arch="$(dpkg --print-architecture)" '
    function flush() { if ((name ~ wanted || source ~ wanted) && fits) print text; text = name = source = fits = "" }
    $0 == "" { flush(); next }
    /^Package:/ { name = $2 }
    /^Source:/ { source = $2 }
    /^Architecture:/ { fits = $2 == arch || $2 == "all" }
    /^(Package|Source|Version|Depends|Pre-Depends|Provides|Size|Installed-Size|SHA256):/ { text = text $0 "\n" }
    END { flush() }' "$list" >>"$WORK/stanzas"
done
if [ -n "$unsigned" ] && [ ! -s "$WORK/stanzas" ]; then
  files=$(grep -lisE '^[^#]*(trusted|allow-insecure)[=:] *yes' /etc/apt/sources.list /etc/apt/sources.list.d/* | tr '\n' ' ')
  die "The index of$unsigned is not signed, and gpunode locks packages only from a signed index." \
    "Sign that mirror, or copy the distribution's own InRelease files into it.${files:+ It is trusted unsigned in ${files% }.}"
fi
if [ -z "$found" ]; then
  complaints=$(update_complaints)
  die "${complaints:-apt found no index: /etc/apt/sources.list and sources.list.d name no source of the distribution.}"
fi
cat "$WORK/stanzas"
