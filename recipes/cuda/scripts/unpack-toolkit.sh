#!/bin/sh
# unpack-toolkit.sh KEY SERIES PACKAGE...: keeps a toolkit's packages as one folder, laid out as a runfile's.
. ../../../platform/packages.sh
. ../../generation/scripts/generation.sh

key=$1 home=/usr/local/cuda-$2
shift 2
! have_part "$key" || exit 0
fresh_scratch
unpack_packages "$scratch/all" "$@"
toolkit=$scratch/all$home
[ -x "$toolkit/bin/nvcc" ] || die "The toolkit's packages hold no $home/bin/nvcc. Check that the repository is an exact copy of NVIDIA's."
find "$toolkit" -type l -lname "$home/*" | while IFS= read -r link; do relink "$scratch/all$(readlink "$link")" "$link"; done
# The launchers ncu and nsys look here first.
for tool in "$scratch"/all/opt/nvidia/nsight-*/[0-9]*; do
  [ ! -d "$tool" ] || mv -T "$tool" "$toolkit/$(basename "${tool%/*}")-${tool##*/}"
done
unpacked_files "$scratch/all" | add_outside_files "$toolkit" "$scratch/all"
keep_part "$key" "$toolkit"
