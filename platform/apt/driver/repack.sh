#!/bin/sh
# repack NAME:ARCHITECTURE DEB: makes a package again from its installed files, as they are now.
. ../../linux/jobs/step.sh

repack() {
  tree=$HOME_FOLDER/scratch/repack
  rm -rf "$tree"
  mkdir -p "$tree/DEBIAN"
  # Two lines for each path: where the package has it, and where it is, which differ if it was diverted.
  dpkg-query -L "$1" | awk '
    /^\// { paths[++n] = $0; places[n] = $0; next }
    /^(locally diverted|diverted by [^ ]+) to: / { sub(/^[^:]*: /, ""); places[n] = $0 }
    END {
      for (i = 1; i <= n; i++) { parent = paths[i]; sub(/\/[^\/]*$/, "", parent); has_children[parent] = 1 }
      for (i = 1; i <= n; i++) if (paths[i] != "/.") print paths[i] "\n" (paths[i] in has_children ? "" : places[i])
    }' >"$WORK/listing"
  while IFS= read -r path && IFS= read -r place; do
    # /lib is a folder in the package, though it may be a link on the node.
    if [ -z "$place" ] || { [ -d "$place" ] && [ ! -L "$place" ]; }; then
      mkdir -p "$tree$path"
    elif [ -e "$place" ] || [ -L "$place" ]; then
      mkdir -p "$tree${path%/*}"
      cp -a "$place" "$tree$path"
    fi
  done <"$WORK/listing"

  for file in $(dpkg-query --control-list "$1"); do
    dpkg-query --control-show "$1" "$file" >"$tree/DEBIAN/$file"
    case $file in preinst | postinst | prerm | postrm | config) chmod 755 "$tree/DEBIAN/$file" ;; esac
  done
  dpkg-query -W -f '${Conffiles}\n' "$1" | while read -r conffile _; do
    [ ! -f "$tree$conffile" ] || echo "$conffile"
  done >"$tree/DEBIAN/conffiles"
  dpkg-query -s "$1" | awk '/^[^ ]/ { skip = /^(Status|Conffiles|Config-Version|Triggers-[A-Za-z]+):/ } !skip' >"$tree/DEBIAN/control"
  dpkg-deb -Zgzip -z1 --build "$tree" "$2" >/dev/null
  rm -rf "$tree"
}
