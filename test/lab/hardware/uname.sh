#!/bin/sh
# Stands in for uname: the release is that of the kernel the node booted, the machine that of its spec.
release=6.1.0-lab1-amd64 machine=x86_64
[ ! -r /run/gpunode-lab/kernel ] || read -r release </run/gpunode-lab/kernel
[ ! -r /etc/gpunode-lab/machine ] || read -r machine </etc/gpunode-lab/machine

case $* in
  -r) echo "$release" ;;
  -m) echo "$machine" ;;
  -n) exec /bin/uname.real -n ;;
  *)
    real=$(/bin/uname.real "$@") || exit
    read -r real_release </run/gpunode-lab/host-kernel
    printf '%s\n' "$real" | sed "s|$real_release|$release|; s|x86_64|$machine|g"
    ;;
esac
