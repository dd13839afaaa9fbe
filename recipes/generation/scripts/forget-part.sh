#!/bin/sh
# forget-part.sh KEY: has a kept part fetched again. A write into a generation's hard link has reached it too.
. ./generation.sh

rm -f "$PARTS/$1.listing"
