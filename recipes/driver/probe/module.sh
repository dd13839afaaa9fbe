#!/bin/sh
# read_driver_module KERNEL: sets $module_name to what to ask modinfo about for the driver's main module, and
# $module_info to the answer. Fails if there is none. Debian and old Ubuntu name the module after its package.
read_driver_module() {
  stem=/lib/modules/$1/updates/dkms/nvidia
  for module_name in nvidia "$stem"-current.ko* "$stem"-current-open.ko* "$stem"-tesla.ko* \
    "$stem"-tesla-[0-9][0-9][0-9].ko* "$stem"-legacy-???xx.ko* "$stem"_[0-9][0-9][0-9].ko*; do
    [ "$module_name" = nvidia ] || [ -e "$module_name" ] || continue
    module_info=$(modinfo -k "$1" "$module_name" 2>/dev/null) || continue
    # A file that a power cut has emptied has a name and nothing else.
    case $module_info in *[!a-z]version:*) return 0 ;; esac
  done
  return 1
}

# driver_module KERNEL: prints that name.
driver_module() { read_driver_module "$1" && echo "$module_name"; }
