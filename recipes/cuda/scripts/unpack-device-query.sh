#!/bin/sh
# unpack-device-query.sh GENERATION KEY PACKAGE
# The demo suite depends on a driver, so it is unpacked and never installed.
. ../../../platform/packages.sh
. ../../generation/scripts/generation.sh

generation=$1 key=$2
begin_part "$generation"
if ! have_part "$key"; then
  fresh_scratch
  mkdir "$scratch/part"
  unpack_packages "$scratch/all" "$3"
  find "$scratch/all" -type f -name deviceQuery -exec mv -f -t "$scratch/part" {} +
  [ -x "$scratch/part/deviceQuery" ] || die "There is no deviceQuery in ${3%% *}."
  keep_part "$key" "$scratch/part"
fi
copy_file "$PARTS/$key/deviceQuery" "$generation/cuda/extras/demo_suite/deviceQuery"
echo cuda/extras/demo_suite/deviceQuery | finish_part "$generation" device-query
