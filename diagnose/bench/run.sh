#!/bin/sh
# Builds gpu-bench in a temporary folder and measures the GPUs, one at a time, since they share PCIe and power.
# It needs no root. diagnose/bench/parse.ts reads what it prints.
# Usage: run.sh SECONDS_PER_PROGRAM 'BUS_ID...' TOOLKIT...
# A TOOLKIT is a folder, or PATH for the nvcc there. The first that builds and starts is used.
# $BENCH_SOURCE, $BENCH_ERRORS and $BENCH_BUSY_CHECK hold the text of gpu-bench.cpp, errors.h and busy-check.sh.
set -u
seconds=$1 gpus=$2
shift 2
export PATH="$PATH:/usr/local/nvidia/bin" LC_ALL=C
# Either could make cuBLAS use tensor cores for FP32.
export NVIDIA_TF32_OVERRIDE=0 CUBLAS_EMULATE_SINGLE_PRECISION=0
unset CUDA_LAUNCH_BLOCKING
. ../../recipes/verify/program.sh

work=
trap 'cd / && rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM PIPE

# Hardened machines mount /tmp with noexec.
enter_folder() {
  for parent in "${TMPDIR:-/tmp}" /tmp /var/tmp /dev/shm "${XDG_RUNTIME_DIR:-/tmp}" "${HOME:-/tmp}"; do
    work=$(cd "$parent" && mktemp -d "$PWD/gpunode-bench.XXXXXX") || continue
    cd "$work" && printf '%s\n' "$BENCH_BUSY_CHECK" >busy-check.sh && printf '%s\n' "$BENCH_SOURCE" >gpu-bench.cpp &&
      printf '%s\n' "$BENCH_ERRORS" >errors.h && chmod +x busy-check.sh && [ -x busy-check.sh ] && return
    cd / && rm -rf "$work"
  done 2>/dev/null
  return 1
}

build() {
  if [ "$1" = PATH ]; then nvcc=$(command -v nvcc) || return; else nvcc=$1/bin/nvcc; fi
  top=$(dirname "$(dirname "$(readlink -f "$nvcc")")")
  echo "nvcc $nvcc"
  set --
  for folder in "$top/lib64" "$top/lib"; do
    # RPATH, unlike RUNPATH, beats LD_LIBRARY_PATH and holds for the libraries' own libraries.
    [ ! -e "$folder/libcudart.so" ] || set -- "$@" "-L$folder" -Xlinker --disable-new-dtags -Xlinker "-rpath=$folder"
  done
  program build env TMPDIR="$work" "$nvcc" -O2 -cudart shared "$@" -o gpu-bench gpu-bench.cpp -lcublas
  [ "$code" = 0 ] || return
  program start ./gpu-bench
  [ "$code" = 0 ]
}

measure() {
  program before ./busy-check.sh "$1" before
  [ "$output" = idle ] || return 0
  # Pinned memory on another socket than the GPU's is slower, which would make GPUs of one model differ by chance.
  near=
  cpus=$(cat "/sys/bus/pci/devices/$1/local_cpulist") && taskset -c "$cpus" true && near="taskset -c $cpus"
  # shellcheck disable=SC2086 # It is a command and its arguments, or nothing.
  program bench $near ./gpu-bench "$1" "./busy-check.sh $1 during"
  program after ./busy-check.sh "$1" after
} 2>/dev/null

if ! enter_folder; then
  echo "no-folder yes"
  exit 0
fi
for toolkit; do
  build "$toolkit" || continue
  for gpu in $gpus; do
    echo "card $gpu"
    measure "$gpu"
  done
  break
done
