#!/bin/sh
# unpack-openblas.sh KEY PACKAGE...
. ./unpack-packages.sh
. ./generation.sh

key=$1
shift
! have_part "$key" || exit 0
fresh_scratch
unpack_packages "$scratch/all" "$@"
unpacked_files "$scratch/all" | copy_package_files "$scratch/part" "$scratch/all"
keep_part "$key" "$scratch/part"
