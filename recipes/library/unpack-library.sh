#!/bin/sh
# unpack-library.sh GENERATION KEY NAME TITLE VERSION_HEADER "HEADER_PREFIX..." "LIBRARY_PREFIX..." PACKAGE...
. ./cuda-library.sh

generation=$1 key=$2 library=$3 library_title=$4 version_header=$5 headers=$6 libraries=$7
shift 7

if ! have_part "$key"; then
  fresh_scratch
  part=$scratch/part
  mkdir -p "$part/include"
  unpack_packages "$scratch/all" "$@"
  # A match may be a folder of headers.
  for prefix in $headers; do
    find "$scratch/all" -path '*/include/*' -name "$prefix*" -prune -exec mv -f -t "$part/include" {} +
  done
  for prefix in $libraries; do gather_libraries "$scratch/all" "$part" "$prefix"; done
  # A soname need not look like its file's name. If ldconfig linked it only at the switch, the link would look unmanaged.
  ldconfig -n "$part/lib"
  linked=lib${libraries%% *}.so
  if [ ! -e "$part/include/$version_header" ] || [ ! -e "$part/lib/$linked" ]; then
    die "$library_title's packages hold no $version_header or no $linked. Check that the repository is an exact copy of NVIDIA's."
  fi
  keep_part "$key" "$part"
fi
place_library "$generation" "$key" "$library" "$headers" "$libraries"
