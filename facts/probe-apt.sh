#!/bin/sh
# The probe's parts on apt alone, to be run as root where the login may not read all of apt's files.
. ./probe-base.sh
. ./probe-reader.sh
. ./probe-keyrings.sh
. ./probe-sources.sh
for file in /etc/apt/preferences.d/*gpunode* /etc/apt/sources.list.d/*gpunode*; do send_file "file $file" "$file"; done
run_readers || exit
say "end yes"
