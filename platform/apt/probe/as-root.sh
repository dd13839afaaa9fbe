#!/bin/sh
# The probe's parts on apt alone, to be run as root where the login may not read all of apt's files.
. ../../linux/probe/base.sh
. ../../linux/probe/reader.sh
. ./keyrings.sh
. ./sources.sh
for file in /etc/apt/preferences.d/*gpunode* /etc/apt/sources.list.d/*gpunode*; do send_file "file $file" "$file"; done
run_readers || exit
say "end yes"
