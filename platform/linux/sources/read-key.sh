#!/bin/sh
# read-key.sh LOCATION: prints the file in base64.
. ../files/download.sh
. ../files/work-folder.sh

download "$1" "$WORK/key"
base64 -w 0 "$WORK/key"
