#!/bin/sh
# link-with-rpath.sh LD SOURCE_TREE ARG...: the linker of a build on a node with no patchelf. It gives each file
# the RPATH that relocate.sh would. Where the file will be installed is not known yet, so that has each folder as
# seen from each depth in $OUT, nearest first.
set -euf
ld=$1 tree=$2
shift 2
case " $* " in *" -o "*) ;; *) exec "$ld" "$@" ;; esac

folders="../../cuda/lib64 ../../openblas/lib ../../openblas/compat lib"
others='' is_rpath=''
for argument; do
  shift
  case $is_rpath$argument in
    -rpath | --rpath) is_rpath=yes && continue ;;
    -rpath=* | --rpath=*) argument=${argument#*=} ;;
    *) [ -n "$is_rpath" ] || { set -- "$@" "$argument" && continue; } ;;
  esac
  is_rpath=
  for entry in $(printf '%s' "$argument" | tr ':' ' '); do
    case $entry in
      */stubs | */stubs/) ;;
      "$OUT" | "$OUT"/*) folders="$folders .${entry#"$OUT"}" ;;
      "$tree" | "$tree"/*) folders="$folders .${entry#"$tree"}" ;;
      "${CUDA_HOME%/*}"/*) folders="$folders ../..${entry#"${CUDA_HOME%/*}"}" ;;
      /* | \$*) others=$others:$entry ;;
    esac
  done
done

rpath=
for top in . .. ../.. ../../.. ../../../..; do
  for folder in $folders; do rpath=$rpath:\$ORIGIN/$top/$folder; done
done
exec "$ld" "$@" --disable-new-dtags -rpath "${rpath#:}$others"
