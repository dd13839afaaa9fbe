#!/bin/sh
# install-toolkit.sh PACKAGE...
. ../../../platform/packages.sh
. ./cuda-link.sh

hold_back_loader_files "$@"
hold_cuda_link
install_packages no-driver "$@"
# Before the pins, whose absence has the next run do this step again.
trap - EXIT
release_cuda_link
# shellcheck disable=SC2086,SC2154
pin_installed $pinned
