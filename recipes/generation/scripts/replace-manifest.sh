#!/bin/sh
# replace-manifest.sh GENERATION MANIFEST: the generation stays finalised throughout.
. ../../../platform/linux/jobs/step.sh

manifest=$1/manifest.json
[ -f "$manifest" ] || exit 0
printf '%s' "$2" >"$manifest.new~"
# Its time tells which files were added to the generation later.
touch -r "$manifest" "$manifest.new~"
sync "$manifest.new~" 2>/dev/null || sync
mv -f "$manifest.new~" "$manifest"
