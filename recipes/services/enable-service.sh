#!/bin/sh
# enable-service.sh UNIT
. ../driver/scripts/driver-setup.sh

keep_added_lines "$DROP_IN"
enable_services "$1" "$(owns_driver && echo ours)"
