#!/bin/sh
# check-node.sh "WRITTEN..." "RUN_FROM..." packages|"" "PINNED_NAME...": as root. It changes nothing, and fails with the
# cause and the fix if a change that writes in those folders, runs programs from these, or installs packages would fail.
. ../packages.sh
. ./files/machine-marks.sh

require_own_folders
# shellcheck disable=SC2086
require_writable $1
# shellcheck disable=SC2086
require_executable $2
# An unfinished driver change is put back from any state of the package manager.
[ -n "$3" ] && has_package_manager && ! recorded driver-change || exit 0

check_package_manager "$4"
