#!/bin/sh
# The probe's parts on apt alone, to be run as root where the login may not read all of apt's files.
. ../../linux/probe/base.sh
. ../../linux/probe/reader.sh
. ./keyrings.sh
. ./sources.sh
run_readers || exit
say "end yes"
