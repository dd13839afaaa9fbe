#!/bin/sh
# finalise.sh GENERATION MANIFEST
. ../../cleanup/unmanaged-files.sh

rm -f "$STATE/proofs/${1##*/}"
# One that has lost only its manifest may hold unmanaged files by now.
[ -f "$1/.contents" ] || note_contents "$1"
# The manifest says that the rest is on the disk, so the rest gets there first.
sync -f "$1" 2>/dev/null || sync
printf '%s' "$2" | write_file "$1/manifest.json"
rm -rf "$STATE/files"
