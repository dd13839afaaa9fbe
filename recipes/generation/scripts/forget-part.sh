#!/bin/sh
# forget-part.sh KEY: makes the next step fetch a stored part again, after a write through a hard link damaged it.
. ./generation.sh

rm -f "$PARTS/$1.listing"
