#!/bin/sh
# build-checks.sh GENERATION WITH_CUDNN WITH_OPENBLAS GENCODE...
. ../build/builder.sh

generation=$1
shift
begin_part "$generation"
prepare_builder
as_builder sh "$FILES/build.sh" "$FILES" "$generation" "$scratch/out" "$@"
chown -hR 0:0 "$scratch/out"
rm -rf "$generation/verify"
mv "$scratch/out" "$generation/verify"
(cd "$generation" && find verify -xtype f) | finish_part "$generation" checks
