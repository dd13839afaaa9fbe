#!/bin/sh
# install-driver.sh VERSION "KERNEL..." BLACKLIST "SERVICE..." PACKAGE...
. ./driver-setup.sh

driver=$1 kernels=$2 blacklist=$3 services=$4
shift 4

explain_failure() {
  # A driver that the administrator installs after this is unmanaged.
  [ -n "$was_ours" ] || driver_module "$(uname -r)" >/dev/null || rm -f "$STATE/records/driver"
  explain_build "$driver"
}

was_ours=''
! recorded driver || was_ours=yes
keep_build_log
trap explain_failure EXIT
record driver
install_packages driver "$@"
# shellcheck disable=SC2086
build_modules "$driver" $kernels || {
  undo_install
  exit 1
}
trap - EXIT
# shellcheck disable=SC2086,SC2154
pin_installed $pinned

missing_kernel_headers >"$WORK/missing-headers"
while read -r is_available headers; do
  if [ "$is_available" = yes ]; then
    install_packages driver "$headers"
  else
    note "install $headers with the next kernel upgrade, or that kernel will have no driver"
  fi
done <"$WORK/missing-headers"

set_up_driver "$kernels" "$blacklist" "$services" "$(owns_driver && echo ours)"
