#!/bin/sh
# build-driver-check.sh GENERATION: the check of a generation that has no toolkit.
. ../build/builder.sh

mkdir -p "$1"
begin_part "$1"
prepare_builder
as_builder gcc -O1 -o "$scratch/out/driver-check" "$FILES/driver-check.c" -ldl
install -D "$scratch/out/driver-check" "$1/verify/driver-check"
echo verify/driver-check | finish_part "$1" checks
