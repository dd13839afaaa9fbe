#!/bin/sh
# install-packages.sh PACKAGE...
. ../install/alternatives.sh
. ../install/apt.sh

# OpenBLAS would become the BLAS of every program on the node.
blas='lib(blas|lapack|openblas).*'
hold_alternatives "$blas"
trap 'release_alternatives "$blas"' EXIT
install_packages no-driver "$@"
# shellcheck disable=SC2086,SC2154
pin_installed $pinned
# The probe reports any of these that goes missing. A virtual name is never installed, so it is not listed.
for name; do
  case $name in *' '*) continue ;; esac
  [ -z "$(installed_version "$name")" ] || grep -qsxF "$name" "$STATE/needed-packages" || echo "$name" >>"$STATE/needed-packages"
done
