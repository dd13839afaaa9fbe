#!/bin/sh
# The parts of the probe. Their files are read by the next `run_readers`.
. ./probe-base.sh
. ./probe-mounts.sh
. ./probe-reader.sh
. ./probe-system.sh
. ./probe-dpkg.sh
. ./probe-keyrings.sh
. ./probe-sources.sh
. ./probe-driver.sh
. ./probe-driver-files.sh
. ./probe-smi.sh
. ./probe-toolkits.sh
. ./probe-owner.sh
. ./probe-generations.sh
. ./probe-listings.sh
. ./probe-package-files.sh
. ./probe-libraries.sh
