#!/bin/sh
# Ends a driver change whose new driver has been verified.
. ./driver-setup.sh
. ./driver-state.sh

recorded driver-change || exit 0
recorded driver || record driver-inherited
record driver
forget_change
