#!/bin/sh
# make-openblas.sh NAME=VALUE...
set -eu
# Naming the targets leaves out the self-tests. OpenBLAS runs its sub-makes in parallel by itself.
make MAKE_NB_JOBS="$JOBS" "$@" libs netlib shared
make "$@" PREFIX="$OUT" install
