#!/bin/sh
# unpack-cudnn.sh GENERATION KEY VERSION archive SHA256
# unpack-cudnn.sh GENERATION KEY VERSION packages PACKAGE...
. ../library/cuda-library.sh

generation=$1 key=$2 expected_version=$3 kind=$4
shift 4

if ! have_part "$key"; then
  fresh_scratch
  part=$scratch/part
  mkdir -p "$scratch/all" "$part/include"
  if [ "$kind" = archive ]; then
    tar -xf "$STATE/files/$1" --no-same-owner -C "$scratch/all" || die "The cuDNN archive is not a tar file that this node can read."
  else
    unpack_packages "$scratch/all" "$@"
  fi
  find "$scratch/all" ! -type d -name 'cudnn*.h' ! -path '*/src/*' -exec mv -f -t "$part/include" {} +
  gather_libraries "$scratch/all" "$part" cudnn
  if [ ! -e "$part/include/cudnn.h" ] || [ ! -e "$part/lib/libcudnn.so" ]; then
    die "The cuDNN download lacks cudnn.h or libcudnn.so. Use NVIDIA's Linux archive of cuDNN."
  fi
  found=$(cat "$part/include/cudnn_version.h" "$part/include/cudnn.h" 2>/dev/null |
    awk '$1 == "#define" && $2 ~ /^CUDNN_(MAJOR|MINOR|PATCHLEVEL)$/ && n++ < 3 { printf "%s.", $3 }')
  # cuDNN 2 has only this line.
  [ -n "$found" ] || ! grep -q '^#define CUDNN_VERSION 2000' "$part/include/cudnn.h" || found=2.0.
  case $found in "$expected_version".*) ;; *)
    case $expected_version. in "$found"*) ;; *)
      die "The downloaded header says cuDNN ${found%.}, not $expected_version. Correct cudnn's version in the fleet file." ;;
    esac ;;
  esac
  keep_part "$key" "$part"
fi
place_library "$generation" "$key" cudnn cudnn cudnn
