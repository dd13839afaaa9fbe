#!/bin/sh
# unpack-part.sh KEY SHA256: stores a build from another node.
. ./builder.sh

prepare_builder
as_builder tar -xzf "$STORE/$2" -C out
keep_part "$1" "$scratch/out"
