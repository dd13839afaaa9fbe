#!/bin/sh
# Part of the probe: the files that a driver has lost. A module stays in the kernel when its packages are purged.
# shellcheck disable=SC2154
at "the driver's files"

# A container has no kernel of its own, and sees GPUs that it was not given.
is_container() {
  [ -e /.dockerenv ] || [ -e /run/.containerenv ] || [ -e /run/systemd/container ] ||
    { [ -z "$next" ] && [ ! -d "/lib/modules/$running" ]; }
}

# NVIDIA's GPU Operator loads the driver from a container, and mounts its files here.
is_driver_elsewhere() { [ -d /run/nvidia/driver/usr ] || [ -e /run/nvidia/nvidia-driver.pid ]; }

is_closed() { [ -e "$1" ] && [ ! -r "$1" ]; }

# lacks_module KERNEL. A file that only root can read is not missing.
lacks_module() {
  case "$kernels_with_module " in *" $1 "*) return 1 ;; esac
  has modinfo && ! is_closed /lib/modules && ! is_closed "/lib/modules/$1" && ! is_closed "/lib/modules/$1/modules.dep.bin" || return
  module_file=$(modinfo -k "$1" -F filename nvidia)
  while [ -n "$module_file" ]; do
    ! is_closed "$module_file" || return
    case $module_file in */*) module_file=${module_file%/*} ;; *) break ;; esac
  done
}

lacks_libcuda() {
  [ -z "$libcuda" ] && [ -n "$loader_cache" ] || return
  places=$login_libraries:/usr/local/nvidia/lib64:/usr/lib64:/usr/lib/$machine-linux-gnu:
  while [ -n "$places" ]; do
    [ ! -s "${places%%:*}/libcuda.so.1" ] || return
    places=${places#*:}
  done
}

if is_container || is_driver_elsewhere; then
  :
elif [ ! -e /proc/driver/nvidia/version ]; then
  [ -z "$kernels_with_module" ] || ! lacks_libcuda || say "driver-lacks libcuda"
else
  ! lacks_module "$running" || say "driver-lacks running-module"
  [ "${next:-$running}" = "$running" ] || ! lacks_module "$next" || say "driver-lacks next-module"
  ! lacks_libcuda || say "driver-lacks libcuda"
  has nvidia-smi || [ -e /usr/bin/nvidia-smi ] || say "driver-lacks nvidia-smi"
fi
