#!/bin/sh
# Runs a generation's deviceQuery and gpu-check, or its driver-check, and writes nothing. gpu-check.ts reads what it prints.
# Usage: run.sh GENERATION SECONDS_PER_PROGRAM
set -u
seconds=$2
generation=$(cd "$1" 2>/dev/null && pwd -P) || exit 0
echo "generation $generation"
. ./program.sh

check=$generation/verify/driver-check
if [ ! -x "$check" ]; then
  check=$generation/verify/gpu-check
  [ -x "$check" ] && [ -x "$generation/verify/deviceQuery" ] || exit 0
  echo "origin $(cat "$generation/verify/deviceQuery.origin")"
  export LD_LIBRARY_PATH="$generation/cuda/lib64${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
  program deviceQuery "$generation/verify/deviceQuery"
fi
program node "$check"
count=$(printf '%s\n' "$output" | sed -n 's/^count \([0-9][0-9]*\)$/\1/p')
index=0
while [ "$index" -lt "${count:-0}" ]; do
  program gpu "$check" "$index"
  index=$((index + 1))
done
