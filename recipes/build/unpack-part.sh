#!/bin/sh
# unpack-part.sh KEY SHA256: takes in what another node built.
. ./builder.sh

prepare_builder
as_builder tar -xzf "$STORE/$2" -C out
keep_part "$1" "$scratch/out"
