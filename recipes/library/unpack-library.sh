#!/bin/sh
# unpack-library.sh GENERATION KEY PACKAGE...
. ./cuda-library.sh

generation=$1 key=$2
shift 2

if ! have_part "$key"; then
  fresh_scratch
  part=$scratch/part
  mkdir -p "$part/include"
  unpack_packages "$scratch/all" "$@"
  # From 2.28 there is a folder of headers too.
  find "$scratch/all" -path '*/include/*' -name 'nccl*' -prune -exec mv -f -t "$part/include" {} +
  gather_libraries "$scratch/all" "$part" nccl
  if [ ! -e "$part/include/nccl.h" ] || [ ! -e "$part/lib/libnccl.so" ]; then
    die "NCCL's packages hold no nccl.h or no libnccl.so. Check that the repository is a true copy of NVIDIA's."
  fi
  keep_part "$key" "$part"
fi
place_library "$generation" "$key" nccl
