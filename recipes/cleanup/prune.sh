#!/bin/sh
# prune.sh OWN_SESSION ID...: removes those of the generations that no process uses, then what only they needed.
# References to a generation are removed first, then the generation by one rename, so an interruption is safe.
. ../environment/scripts/environment.sh
. ./unmanaged-files.sh
. ./prune-packages.sh

login=$1
shift
GENERATIONS=$HOME_FOLDER/generations
TRASH=$HOME_FOLDER/trash
: >"$WORK/in-use"

# The probe reads the note, and asks for no more pruning until these processes have ended.
is_used() {
  generation_users "$login" "$1" | head -n 50 >"$WORK/users"
  [ -s "$WORK/users" ] || return 1
  sed "s/^/$1 $(cat /proc/sys/kernel/random/boot_id) /" "$WORK/users" >>"$WORK/in-use"
  note "keeping $1, which these processes use: $(head -n 10 "$WORK/users" | cut -d' ' -f1 | paste -sd' ')"
}

prune_generation() {
  [ -d "$GENERATIONS/$1" ] && [ "$(readlink "$HOME_FOLDER/current")" != "$GENERATIONS/$1" ] || return 0
  ! is_used "$1" || return 0
  keep_unmanaged_files "$GENERATIONS/$1"
  rm -f "$HOME_FOLDER/choices/$1"
  own_modulefiles | { xargs -r -d '\n' grep -lF "$1" || true; } | xargs -r -d '\n' rm -f
  if [ -f "$LOADER" ]; then
    cp "$LOADER" "$WORK/loader"
    { grep -vF "$GENERATIONS/$1/" "$WORK/loader" || true; } | write_file "$LOADER"
    ldconfig
  fi
  # A program may have started from it meanwhile.
  if is_used "$1"; then
    [ ! -f "$LOADER" ] || { write_file "$LOADER" <"$WORK/loader" && ldconfig; }
    return
  fi
  note_spare_packages "$GENERATIONS/$1"
  rm -f "$STATE/proofs/$1"
  version_links "$1" | xargs -r -d '\n' rm -f
  mkdir -p "$TRASH"
  mv -T "$GENERATIONS/$1" "$TRASH/$1"
  [ ! -f "$RECENT" ] || { grep -vxF "$1" "$RECENT" || true; } | write_file "$RECENT"
  note "pruned $1"
}

# A generation is made of hard links to its parts' files, so a part that shares none with one is not needed.
prune_parts() {
  find "$GENERATIONS/" -type f -links +1 -printf '%i\n' >"$WORK/inodes"
  for part in "$HOME_FOLDER"/parts/*/; do
    part=${part%/}
    [ -d "$part" ] || continue
    find "$part" -type f -links +1 -printf '%i\n' | grep -qxFf "$WORK/inodes" && continue
    rm -f "$part.listing"
    rm -rf "$part"
  done
}

! recorded before-switch || exit 0
record pruning
rm -rf "$TRASH"
for id; do prune_generation "$id"; done
write_file "$STATE/notes/generations-in-use" <"$WORK/in-use"
rm -rf "$TRASH"
# What a half-built generation needs is not known yet. The next pruning gets what is left.
is_building=
for generation in "$GENERATIONS"/*/; do [ -f "$generation/manifest.json" ] || is_building=yes; done
if [ -z "$is_building" ]; then
  prune_parts
  prune_packages
fi
rm "$STATE/records/pruning"
