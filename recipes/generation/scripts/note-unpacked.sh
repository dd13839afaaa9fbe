#!/bin/sh
# note-unpacked.sh GENERATION PART yes|no: records whether the part was unpacked and not installed.
. ../../../platform/linux/jobs/step.sh

if [ "$3" = yes ]; then write_file "$1/.parts/unpacked-$2" </dev/null; else rm -f "$1/.parts/unpacked-$2"; fi
