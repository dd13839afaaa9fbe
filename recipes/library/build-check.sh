#!/bin/sh
# build-check.sh GENERATION NAME SOURCE NVCC_ARGUMENT...: compiles a library's own check into GENERATION/checks/NAME.
. ../build/builder.sh

generation=$1 library=$2 program=$3
shift 3
cuda=$generation/cuda
begin_part "$generation"
prepare_builder
# RPATH, unlike RUNPATH, beats LD_LIBRARY_PATH and holds for the libraries' own libraries.
as_builder "$cuda/bin/nvcc" -cudart shared "-I$cuda/include" "-L$cuda/lib64" \
  -Xlinker --disable-new-dtags -Xlinker "-rpath=$cuda/lib64" -o "$scratch/out/$library" "$FILES/$program" "$@"
chown -hR 0:0 "$scratch/out"
chmod -R a+rX,go-w,ug-s "$scratch/out"
mkdir -p "$generation/checks"
mv -fT "$scratch/out/$library" "$generation/checks/$library"
echo "checks/$library" | finish_part "$generation" "$library-check"
