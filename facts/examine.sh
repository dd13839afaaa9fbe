#!/bin/sh
# All that an audit reads: the probe, and what only an audit needs. It needs no root and writes nothing.
# What only a change needs, such as the free space, is left out.
# shellcheck disable=SC2034
is_audit=yes
. ./probe-parts.sh
. ./probe-rpm.sh
. ./examine-repositories.sh
{ wanted_keys=$(run_readers 2>&1 >&7) || exit; } 7>&1
jobs=
each_line "$wanted_keys" send_keys
say "end yes"
. ./examine-health.sh
. ./examine-software.sh
say "examined yes"
