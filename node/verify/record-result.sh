#!/bin/sh
# record-result.sh GPUS [GENERATION_ID TEXT]
. ../../platform/linux/jobs/step.sh

printf '%s' "$1" | write_file "$STATE/notes/gpus"
[ $# = 1 ] || printf '%s\n' "$3" | write_file "$STATE/proofs/$2"
