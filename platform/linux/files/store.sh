#!/bin/sh
# The node's store holds uploads, downloads and packed builds until a generation is finalised.
. ../jobs/step.sh

STORE=$STATE/files

# Users cannot enter it. Its group is root's or the builder's, who may open a file by its name.
prepare_store() { install -d -m 710 "$STORE"; }
