#!/bin/sh
# Usage: as-root.sh COMMAND...
# Runs COMMAND as root, which the lab needs. Where root cannot be had it runs as it is, and the lab says why not.
if [ "$(uname -s)" = Linux ] && [ "$(id -u)" != 0 ] && command -v sudo >/dev/null; then
  if sudo -n true 2>/dev/null || { [ -t 0 ] && echo "The lab needs root to start its nodes." >&2 && sudo -v; }; then
    exec sudo env "PATH=$PATH" "CI=${CI:-}" "GPUNODE_LAB_CACHE=${GPUNODE_LAB_CACHE:-}" \
      "GPUNODE_LAB_MIRROR=${GPUNODE_LAB_MIRROR:-}" "GPUNODE_LAB_MEMORY_MB=${GPUNODE_LAB_MEMORY_MB:-}" \
      "GPUNODE_LAB_TASKS=${GPUNODE_LAB_TASKS:-}" "GPUNODE_LAB_DISK_MB=${GPUNODE_LAB_DISK_MB:-}" \
      "GPUNODE_LAB_SPARE_MB=${GPUNODE_LAB_SPARE_MB:-}" \
      "GPUNODE_LAB_SPARE_MEMORY_MB=${GPUNODE_LAB_SPARE_MEMORY_MB:-}" "$@"
  fi
fi
exec "$@"
