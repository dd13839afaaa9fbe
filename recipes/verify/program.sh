#!/bin/sh
# Runs CUDA programs, each for at most $seconds. recipes/verify/gpu-check.ts reads what it prints.
if [ -n "${CUDA_VISIBLE_DEVICES+set}" ]; then printf 'visible %s\n' "$(printf %s "$CUDA_VISIBLE_DEVICES" | tr '\n' ' ')"; fi

# The driver would keep compiled PTX under the user's home.
export CUDA_CACHE_DISABLE=1
# shellcheck disable=SC3045 # dash and bash have it.
ulimit -c 0

# Leaves the program's output in $output and its exit code in $code.
program() {
  name=$1
  shift
  output=$(timeout -k 5 "${seconds:?}" "$@" 2>&1 </dev/null)
  code=$?
  echo "program $name $code"
  printf '%s\n' "$output" | sed 's/^/| /'
}
