#!/bin/sh
# Reads a node's facts. It needs no root and writes nothing. Each line of output is a tag, a space and a value.
. ./parts.sh
run_readers || exit
say "end yes"
