#!/bin/sh
# copy-openblas.sh GENERATION part KEY
# copy-openblas.sh GENERATION packages PACKAGE...
. ../../platform/packages.sh
. ../generation/scripts/generation.sh

generation=$1 kind=$2
shift 2
blas=$generation/openblas
begin_part "$generation"
if [ "$kind" = part ]; then
  copy_tree "$PARTS/$1" "$blas"
  find "$blas/lib" \( -name '*.pc' -o -name '*.cmake' \) -exec sed -i "s|$HOME_FOLDER/scratch/out|$blas|g" {} +
else
  package_files "$@" | copy_package_files "$blas"
fi
# Which BLAS the system's own programs use stays the administrator's choice.
rm -f "$blas"/lib/libblas.* "$blas"/lib/liblapack.*
[ -e "$blas/lib/libopenblas.so" ] || die "This OpenBLAS has no libopenblas.so."

# For apps alone. One that loads the system's libblas.so.3 as well, through OpenCV for one, must get this library
# for it too, or two builds of OpenBLAS would meet in one process.
mkdir -p "$blas/compat"
ln -sfn ../lib/libopenblas.so "$blas/compat/libblas.so.3"
if grep -qaF dgeqrf_ "$blas/lib/libopenblas.so"; then ln -sfn ../lib/libopenblas.so "$blas/compat/liblapack.so.3"; fi

# nvcc finds it with no flags. Only the name for linking goes there: lib64 is on LD_LIBRARY_PATH, where
# libopenblas.so.0 would displace the one that the distribution's libblas.so.3 was built with, and break it.
for header in "$blas"/include/*.h; do
  ln -sfn "$header" "$generation/cuda/include/${header##*/}"
done
ln -sfn "$blas/lib/libopenblas.so" "$generation/cuda/lib64/libopenblas.so"
(cd "$generation" && find openblas cuda/lib64/libopenblas.so cuda/include/cblas.h -xtype f) |
  finish_part "$generation" openblas
