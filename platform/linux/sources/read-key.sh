#!/bin/sh
# read-key.sh LOCATION: prints the file in base64.
. ../../apt/plan/private-apt.sh

download "$1" "$WORK/key"
base64 -w 0 "$WORK/key"
