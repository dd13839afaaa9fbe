#!/bin/sh
# Runs an app's `build:`. That is in $FILES/commands, since every user can read a command line.
. ../../../platform/linux/files/elf.sh

# A folder travels without its files' times, so make would take what an earlier build left in it to be up to date.
# Such files are made older than the rest, and not removed, since one that has no source must stay.
find . -type f ! -newermt 1980-01-02 -exec touch -d 1980-01-02 {} +
{ elf_files . && find . -type f \( -name '*.o' -o -name '*.a' \); } | xargs -r -d '\n' touch -d 1975-01-01
# shellcheck disable=SC2016
exec sh -ec '. "$FILES/commands"'
