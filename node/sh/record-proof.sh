#!/bin/sh
# record-proof.sh GPUS [GENERATION_ID TEXT]
. ../../recipes/sh/step.sh

printf '%s' "$1" | write_file "$STATE/notes/gpus"
[ $# = 1 ] || printf '%s\n' "$3" | write_file "$STATE/proofs/$2"
