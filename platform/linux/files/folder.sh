#!/bin/sh
# folder_digest FOLDER: one checksum over its files' names and contents, and where its symlinks lead.
folder_digest() (
  cd "$1" || exit 1
  unreadable=$(find . -name .git -prune -o ! -type l ! -readable -print -quit 2>/dev/null)
  if [ -n "$unreadable" ]; then
    echo "$1/${unreadable#./} cannot be read." >&2
    exit 1
  fi
  {
    find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 -r sha256sum
    find . -name .git -prune -o -type l -printf '%p %l\n' | LC_ALL=C sort
  } | sha256sum | cut -d' ' -f1
)
