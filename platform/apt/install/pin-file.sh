#!/bin/sh
# Which stanzas of gpunode's pin file are its own. The owner may add one of the same form.
. ../../linux/jobs/step.sh

# shellcheck disable=SC2034
PINS=/etc/apt/preferences.d/00-gpunode.pref
OWN_PINS=$STATE/pinned-packages

# own_pins PIN_FILE: the packages that gpunode has pinned. Where no list was kept, they are all that the file names.
own_pins() { cat "$OWN_PINS" 2>/dev/null || sed -nE 's/^Package: ([a-z0-9.+:-]+)$/\1/p' "$1" 2>/dev/null || true; }
