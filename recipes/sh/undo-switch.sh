#!/bin/sh
# Puts back what switch.sh found.
. ./environment.sh

before=$STATE/records/before-switch
[ -d "$before" ] || exit 0
saved() { cat "$before/${1##*/}" 2>/dev/null || true; }
previous=$(saved current)
if [ -z "$previous" ]; then
  remove_environment
else
  write_link "$previous" "$HOME_FOLDER/current"
  for file in "$RECENT" "$LIBRARY_PATH_NOTE"; do
    if [ -n "$(saved "$file")" ]; then saved "$file" | write_file "$file"; else rm -f "$file"; fi
  done
  if [ -z "$(saved "$LOADER")$(saved "$PROFILE")$(saved block)" ]; then
    unset_environment
  else
    [ -e "$before/was-taken" ] && mode=take-over || mode=managed
    set_environment "$previous" "$(saved "$LOADER")" "$(saved "$PROFILE")" "$(saved block)" "$mode"
  fi
fi
for file in "$before"/versions/*[!~]; do
  [ -f "$file" ] || continue
  name=${file##*/}
  rm -f "$VERSIONS/$name.new~"
  if [ -s "$file" ]; then link_version "$name" "$(cat "$file")"; else rm -f "$VERSIONS/$name"; fi
done
rmdir "$VERSIONS" 2>/dev/null || true
# In one step, since a record with some of its files gone would describe a state that never was.
rm -rf "$before.new"
mv "$before" "$before.new"
rm -r "$before.new"
