#!/bin/sh
# check-binaries.sh GENERATION APP_FOLDER HAS_KERNELS CAPABILITY...
# Checks what was built, whatever flags it was given: each library resolves, the stack's own inside the
# generation, and each file's GPU code runs on every GPU. An audit has no time to read every file, so
# $RECORD lists samples: one file for each set of architectures, and a few that together need every library.
. ../registry.sh
. ../../platform/linux/jobs/step.sh
. ../../platform/linux/files/elf.sh

generation=$(readlink -e "$1") app=$2 has_kernels=$3
shift 3
cuobjdump=$generation/cuda/bin/cuobjdump
ours="cudart|cublas|cufft|curand|cusolver|cusparse|cupti|cufile|npp|nvrtc|nvJitLink|nvjpeg|nvToolsExt|nvtx|$library_prefixes"
[ ! -d "$generation/openblas" ] || ours="$ours|openblas"

is_left_to_node() {
  for prefix in $library_nodes_copies; do
    case $1 in "lib$prefix"*) [ -e "$generation/cuda/lib64/lib$prefix.so" ] || return 0 ;; esac
  done
  return 1
}

check_libraries() {
  listed=$(ldd "$1" 2>/dev/null || true)
  printf '%s\n' "$listed" | FILE=${1#"$app"/} awk '
    $2 == "=>" { count++; names = names " " $1 }
    END { if (count) print "needs", count names "\t" ENVIRON["FILE"] }'
  printf '%s\n' "$listed" | awk -v ours="^lib($ours)" '
    $2 != "=>" || seen[$1]++ { next }
    $3 == "not" { print $1, "missing" }
    $3 != "not" && $1 ~ ours { print $1, $3 }' | while read -r library path; do
    # The driver brings these, and verification shows whether they work.
    case $library in libcuda.so.* | libnvidia-*) continue ;; esac
    # CUDA 12.9's libnvtx3interop names a stray flag, visibility=hidden, as an optional library. ldd lists it.
    case $library in *=*) continue ;; esac
    if [ "$path" = missing ]; then
      echo "problem $1 needs $library, which is not found."
    elif ! is_left_to_node "$library"; then
      case $(readlink -e "$path") in "$generation"/*) ;; *) echo "problem $1 loads $path, which is outside the generation." ;; esac
    fi
  done
}

# Code for X.y runs on X.z where z >= y. With the suffix "a" it runs on X.y alone. PTX does not count.
check_kernels() {
  file=$1
  shift
  if [ ! -x "$cuobjdump" ]; then
    ! grep -qaF .nv_fatbin "$file" ||
      echo "problem The toolkit has no cuobjdump, so the GPU code in $file cannot be checked."
    return 0
  fi
  built=$("$cuobjdump" -lelf "$file" 2>/dev/null | grep -oE '\bsm_[0-9]+[a-z]?\b' | sort -uV | tr '\n' ' ')
  [ -n "$built" ] || "$cuobjdump" -lptx "$file" 2>/dev/null | grep -q '^PTX file' || return 0
  echo "kernels $file: $built"
  echo "code $(printf '%s' "${built% }" | tr ' ' ,) ${file#"$app"/}"
  for capability; do
    printf '%s' "$built" | awk -v RS=' ' -v capability="$(printf '%s' "$capability" | tr -d .)" '
      { sm = substr($0, 4) + 0 }
      int(sm / 10) == int(capability / 10) && (sm == capability + 0 || (sm < capability + 0 && $0 !~ /a$/)) { found = 1 }
      END { exit !found }' ||
      echo "problem $file has no code for compute capability $capability. It has: ${built:-only PTX}"
  done
}

report=$(elf_files "$app" | while IFS= read -r file; do
  check_libraries "$file"
  check_kernels "$file" "$@"
done)
printf '%s\n' "$report" | sed -n 's/^kernels //p'
problems=$(printf '%s\n' "$report" | sed -n 's/^problem //p' | head -n 10)
[ -z "$problems" ] || die "$problems" "Build with \$CUDA_HOME, \$OPENBLAS_HOME and \$GENCODE, and name the system's libraries in \`packages:\`."
[ "$has_kernels" = no ] || printf '%s\n' "$report" | grep -q '^kernels ' ||
  die "There is no GPU code in $app: the build fell back to the CPU."

[ -n "${RECORD:-}" ] || exit 0
{
  echo "format 1"
  printf '%s\n' "$report" | awk '$1 == "code" && !seen[$2]++'
  printf '%s\n' "$report" | sed -n 's/^needs //p' | sort -rn | awk -F '\t' '{
    added = 0
    for (i = split($1, names, " "); i > 1; i--) if (!seen[names[i]]++) added = 1
    if (added && samples++ < 8) print "sample " $2
  }'
} >"$RECORD"
