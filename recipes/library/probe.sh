#!/bin/sh
# Part of the probe: which libraries each generation holds. NVIDIA's guide has people copy another release into
# /usr/local/cuda, and the sizes in a listing need not show that.
. ./probe-headers.sh

# shellcheck disable=SC2231
for file in /opt/gpunode/generations/*/cuda/lib64/$library_glob.*.*; do
  library_of "${file##*/}" && say "generation-library $library_name $file"
done
for file in /opt/gpunode/generations/*/.parts/cudnn; do
  [ -f "$file" ] && queue headers "${file%/.parts/*}/cuda/include" generation-header
done
