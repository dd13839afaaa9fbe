#!/bin/sh
# undo-driver.sh yes|no [if-half-done]: whether the node may be rebooted for it. With if-half-done, a new driver
# that is fully installed stays.
. ./restore-driver.sh

recorded driver-change || exit 0
if [ $# -gt 1 ] && recorded driver-installed; then
  rm -f "$STATE/records/driver-reboot"
  exit 0
fi
go_back "$1"
