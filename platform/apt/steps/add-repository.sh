#!/bin/sh
# add-repository.sh GUARD KEY_BASE64 KEY_FILE mirror SOURCES_LINE
# add-repository.sh GUARD KEY_BASE64 KEY_FILE package NAME SHA256
. ../../linux/files/added-lines.sh
. ../install/apt.sh

# Puts apt's files back as they were. A package that was only upgraded stays, with its old sources.
undo() {
  [ ! -s "$WORK/added" ] || take_back "$WORK/added" || true
  while read -r file; do
    if [ -e "$WORK/before$file" ]; then cp -p "$WORK/before$file" "$file"; else rm -f "$file"; fi
  done <"$WORK/files"
  [ -n "$was_recorded" ] || rm -f "$STATE/records/repository" "$STATE/backup/key" "$STATE/backup/key-file"
  settle_ledger
}

printf '%s\n' "$DRIVER_GUARD" "$SOURCE_LIST" "${SOURCE_LIST%/*}/local-added.list" "$3" "$STATE/installed-files" >"$WORK/files"
: >"$WORK/added"
if [ "$4" = package ]; then
  recover_packages
  note_dependencies
  dpkg-deb --contents "$STATE/files/$6" | awk '$1 ~ /^-/ && $NF ~ /^\.\/etc\/apt\// { print substr($NF, 2) }' >>"$WORK/files"
  [ -n "$(installed_version "$5")" ] || printf '%s\n' "$5" | tee -a "$LEDGER" >"$WORK/added"
fi
# A source may hold a token.
mkdir -m 700 "$WORK/before"
while read -r file; do
  [ ! -e "$file" ] || { mkdir -p "$WORK/before${file%/*}" && cp -p "$file" "$WORK/before$file"; }
done <"$WORK/files"
was_recorded=
! recorded repository || was_recorded=yes
trap undo EXIT

# Before the source, so that there is no moment at which an upgrade could pull a driver from it.
keep_added_lines "$DRIVER_GUARD"
printf '%s' "$1" | write_file "$DRIVER_GUARD"
if [ -z "$was_recorded" ] && [ -f "$3" ]; then
  printf '%s' "$3" | write_file "$STATE/backup/key-file"
  cp -p "$3" "$STATE/backup/key"
fi
record repository
[ "$4" != package ] || wait_for_lock dpkg --force-confdef --force-confold --force-confmiss -i "$STATE/files/$6"
# The locked key is the one that the plan checked the index with, so it replaces any other that the package brings.
printf '%s' "$2" | base64 -d >"$WORK/key"
if ! cmp -s "$WORK/key" "$3"; then
  [ -e "$3" ] || printf '%s\n' "$3" >>"$STATE/installed-files"
  write_file "$3" <"$WORK/key"
fi
if [ "$4" = mirror ]; then
  keep_added_lines "$SOURCE_LIST"
  printf '%s' "$5" | write_file "$SOURCE_LIST"
fi
errors=$(source_errors)
[ -z "$errors" ] || die "apt would not work with the repository added, so it was taken out again:" "$errors" \
  "The node may list it already in another form. Remove that entry, or write it with the repository's whole URL."
trap - EXIT
rm -f "$WORK/updated"
