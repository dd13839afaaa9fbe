#!/bin/sh
# install-toolkit.sh PACKAGE...
. ../../../platform/apt/install/apt.sh
. ./cuda-link.sh

hold_back_loader_files "$@"
hold_cuda_link
apt_install no-driver "$@"
# Before the pins, whose absence has the next run do this step again.
trap - EXIT
release_cuda_link
# shellcheck disable=SC2086
pin_installed $pinned
