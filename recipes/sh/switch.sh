#!/bin/sh
# switch.sh GENERATION LOADER_FILE PROFILE_FILE ENVIRONMENT_LINES managed|keep|take-over RECENT_IDS NAME LIBRARY_PATH
. ./environment.sh

[ -f "$1/manifest.json" ] || die "$1 is not a whole generation."
# What undo-switch.sh puts back if the proof fails.
before=$STATE/records/before-switch
if [ ! -d "$before" ]; then
  rm -rf "$before.new"
  mkdir -p "$before.new"
  for file in "$LOADER" "$PROFILE" "$RECENT" "$LIBRARY_PATH_NOTE"; do [ ! -f "$file" ] || cp "$file" "$before.new/"; done
  sed -n '/^# >>> gpunode/,/^# <<< gpunode/{/^#/!p}' /etc/environment >"$before.new/block" 2>/dev/null || true
  readlink "$HOME_FOLDER/current" >"$before.new/current" || true
  [ ! -d "$TAKEN" ] || : >"$before.new/was-taken"
  mv "$before.new" "$before"
fi
# An earlier try may have been for other versions.
[ -f "$before/versions/$7" ] || { readlink "$VERSIONS/$7" || true; } | write_file "$before/versions/$7"

fill_library_folder "$1"
link_version "$7" "$1"
if [ "$5" = keep ]; then
  unset_environment
  # A link that appears from now on is the owner's.
  [ -L "$LINK" ] || rm -f "$STATE/records/cuda-link"
else
  set_environment "$1" "$2" "$3" "$4" "$5"
fi
printf '%s\n' "$6" | write_file "$RECENT"
echo "$8" | write_file "$LIBRARY_PATH_NOTE"
write_link "$1" "$HOME_FOLDER/current"
