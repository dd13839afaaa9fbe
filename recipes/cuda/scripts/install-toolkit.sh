#!/bin/sh
# install-toolkit.sh PACKAGE...
. ../../../platform/packages.sh
. ./cuda-link.sh

hold_back_loader_files "$@"
hold_cuda_link
install_packages no-driver "$@"
# The pins come last: while they are missing, the next run repeats this step.
trap - EXIT
release_cuda_link
# shellcheck disable=SC2086,SC2154
pin_installed $pinned
