#!/bin/sh
# note-unpacked.sh GENERATION PART yes|no: whether the part stands without installed packages.
. ../../../platform/linux/jobs/step.sh

if [ "$3" = yes ]; then write_file "$1/.parts/unpacked-$2" </dev/null; else rm -f "$1/.parts/unpacked-$2"; fi
