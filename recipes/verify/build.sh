#!/bin/sh
# Builds gpu-check and finds or builds deviceQuery, with a generation's own toolkit.
set -eu

fail() {
  printf '%s\n' "$1" >&2
  exit 1
}

[ $# -ge 6 ] || fail "Usage: build.sh SOURCE_DIR GENERATION OUT_DIR WITH_CUDNN WITH_OPENBLAS GENCODE..."
sources=$1 cuda=$2/cuda blas=$2/openblas out=$3 with_cudnn=$4 with_openblas=$5
shift 5

# Without this the compiler would quietly take the system's copy.
need() {
  [ -e "$cuda/$1" ] || fail "$cuda/$1 is missing, so $2 cannot be verified. Check that its package or archive holds the development files."
}

need bin/nvcc CUDA
major=$("$cuda/bin/nvcc" -V | sed -n 's/.*release \([0-9]*\)\.\([0-9]*\).*/\1 \2/p')
[ -n "$major" ] || fail "$cuda/bin/nvcc -V names no release. Check that the toolkit is complete and is for this processor."
minor=${major#* } major=${major% *}

compile() {
  # Before CUDA 5.5 the runtime is always shared, and nvcc lacks the option.
  if [ $((major * 100 + minor)) -ge 505 ]; then set -- -cudart shared "$@"; fi
  # RPATH, unlike RUNPATH, beats LD_LIBRARY_PATH and holds for the libraries' own libraries.
  "$cuda/bin/nvcc" "-I$cuda/include" "-L$cuda/lib64" \
    -Xlinker --disable-new-dtags -Xlinker "-rpath=$cuda/lib64" "$@"
}

build_sample() {
  for sample in "$cuda/samples/1_Utilities/deviceQuery" "$cuda/samples/Samples/1_Utilities/deviceQuery"; do
    [ -f "$sample/deviceQuery.cpp" ] || continue
    compile "-I$cuda/samples/common/inc" "-I$cuda/samples/Common" -o "$out/deviceQuery" "$sample/deviceQuery.cpp" && return
    echo "NVIDIA's deviceQuery does not build with this toolkit. Using gpunode's own query."
  done
  return 1
}

for gencode; do
  shift
  set -- "$@" -gencode "$gencode"
done
set -- "$@" "$sources/gpu-check.cu" -lcublas
if [ "$with_cudnn" = yes ]; then
  need include/cudnn.h cuDNN
  need lib64/libcudnn.so cuDNN
  set -- "$@" -DWITH_CUDNN -lcudnn
fi
if [ -e "$cuda/include/nccl.h" ] && [ -e "$cuda/lib64/libnccl.so" ]; then
  set -- "$@" -DWITH_NCCL -lnccl
fi
if [ "$with_openblas" = yes ]; then
  need include/cblas.h OpenBLAS
  need lib64/libopenblas.so OpenBLAS
  set -- "$@" -DWITH_OPENBLAS -lopenblas -Xlinker "-rpath=$blas/lib"
fi

mkdir -p "$out"
compile -o "$out/gpu-check" "$@"

if [ -x "$cuda/extras/demo_suite/deviceQuery" ]; then
  cp -f "$cuda/extras/demo_suite/deviceQuery" "$out/deviceQuery"
  origin=toolkit
elif build_sample; then
  origin=samples
else
  compile -o "$out/deviceQuery" "$sources/device-query.cpp"
  origin=gpunode
fi
echo "$origin" >"$out/deviceQuery.origin"
