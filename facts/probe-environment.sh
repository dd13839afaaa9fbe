#!/bin/sh
# Part of the probe: what gives users a generation.
# shellcheck disable=SC2154
at /opt/gpunode/versions
for link in /opt/gpunode/versions/*[!~]; do
  [ -L "$link" ] && real_path "$link" && say "version-link ${link##*/} ${real##*/}"
done
for folder in /opt/gpunode/generations/*/lib; do
  [ -d "$folder" ] && folder=${folder%/lib} && say "library-folder ${folder##*/}"
done
