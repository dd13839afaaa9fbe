#!/bin/sh
# Part of the probe: which cuDNN and NCCL each generation holds. NVIDIA's guide has people copy another release into
# /usr/local/cuda, and the sizes in a listing need not show that.
. ./probe-headers.sh

for file in /opt/gpunode/generations/*/cuda/lib64/lib[cn][uc][dc][nl]*.so.*.*; do
  case ${file##*/} in libcudnn.so.[0-9]* | libnccl.so.[0-9]*) say "generation-library $file" ;; esac
done
for file in /opt/gpunode/generations/*/.parts/cudnn; do
  [ -f "$file" ] && queue headers "${file%/.parts/*}/cuda/include" generation-header
done
