#!/bin/sh
# For a dry run with a mirror: tells the controller of each package that the job would download.
# $GPUNODE_STEPS has a line for each step, with its packages as apt takes them.
. ../driver/transaction.sh

coming() { in_simulation Inst "$1" | awk '{ print $1 "=" $3 }'; }

# tell need|optional PACKAGE...
tell() (export GPUNODE_ONLY_TELL="$1" && shift && apt_get download "$@")

# After solve_change: the installed driver's packages, which undoing the change needs. One that no source has is packed
# again from its installed files, so none of them has to be there.
# shellcheck disable=SC2046
tell_way_back() (
  mkdir "$WORK/old-driver" && cd "$WORK/old-driver" || exit
  names=$(cat "$WORK/old-names" "$WORK/touched" | only_driver_packages | sort -u)
  # shellcheck disable=SC2086
  apt_cache show $(dpkg-query -W -f '${Status} ${Package}:${Architecture}=${Version}\n' $names |
    awk '$3 == "installed" { sub(/:all=/, "=", $4); print $4 }') | awk '
    BEGIN { RS = ""; FS = "\n" }
    { split("", field); for (i = 1; i <= NF; i++) { split($i, word, ": "); field[word[1]] = word[2] } }
    "Filename" in field {
      print field["Package"] (field["Architecture"] == "all" ? "" : ":" field["Architecture"]) "=" field["Version"] }' >available
  [ -s available ] || exit 0
  tell optional $(sort -u available)
)

# tell_needs MODE: after select_packages, and after the simulation if there was anything to simulate.
# shellcheck disable=SC2046,SC2086
tell_needs() {
  [ -n "${GPUNODE_MIRROR:-}" ] || return 0
  [ ! -s "$WORK/old-names" ] || tell_way_back >/dev/null 2>&1 || true
  {
    cut -d' ' -f1 "$WORK/expected"
    [ ! -f "$WORK/simulation" ] || coming "$WORK/simulation"
    # The job installs step by step, and may then settle an "a or b" in another way than for all at once.
    {
      printf '%s\n' "$GPUNODE_STEPS"
      [ "$1" != driver ] || missing_kernel_headers | awk '$1 == "yes" { print $2 }'
    } | while read -r packages; do
      [ -n "$packages" ] || continue
      missing=$(for it in $packages; do [ -n "$(installed_version "${it%%=*}")" ] || echo "$it"; done)
      [ -z "$missing" ] || apt_get -y --simulate install $missing 2>/dev/null | coming -
    done
  } | sort -u >"$WORK/needs"
  [ -s "$WORK/needs" ] || return 0
  mkdir "$WORK/nothing"
  cd "$WORK/nothing" || return 1
  apt_get --print-uris download $(cat "$WORK/needs") >"$WORK/uris" || die "apt cannot say where its packages are."
  # What is on the node's own disk would be copied.
  awk '$1 ~ /^\047/ && $1 !~ /^.(file|copy|cdrom):/ {
    split($2, part, "_"); gsub(/%3a/, ":", part[2]); sub(/\.deb$/, "", part[3])
    print part[1] (part[3] == "all" ? "" : ":" part[3]) "=" part[2] }' "$WORK/uris" >"$WORK/needs"
  [ ! -s "$WORK/needs" ] || tell need $(cat "$WORK/needs") >/dev/null 2>&1 || true
  cd /
}
