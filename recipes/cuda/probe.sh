#!/bin/sh
# Part of the probe: toolkits and cuDNN outside the generations. The arguments are more folders that may hold a toolkit.
# shellcheck disable=SC2154
. ../library/probe-headers.sh

# After a take-over, /usr/local/cuda in a fleet file still means the toolkit that was there before.
at /var/lib/gpunode
former=
if [ -r /var/lib/gpunode/records/taken-over/former ]; then
  IFS= read -r former </var/lib/gpunode/records/taken-over/former
  say "former-cuda $former"
fi
unmanaged_path() {
  at "$1"
  if [ -n "$former" ] && [ "${1%/}" = /usr/local/cuda ]; then real=$former; else real_path "$1"; fi
}
old_name() { if [ "$1" = /usr/local/cuda.before-gpunode ]; then name=/usr/local/cuda; else name=$1; fi; }

for folder; do
  unmanaged_path "$folder" && old_name "$real" && printf 'real %s\t%s\n' "$folder" "$name"
done
at /usr/local/cuda
if real_path /usr/local/cuda; then
  say "cuda-link $real"
elif [ -L /usr/local/cuda ]; then
  say "cuda-link $(readlink -m /usr/local/cuda || readlink /usr/local/cuda)"
fi

send_file own-package /var/lib/gpunode/installed-packages
for folder in /usr/local/cuda-[0-9]*.*; do
  at "$folder"
  [ ! -d "$folder" ] || say "toolkit-folder $folder"
done

toolkits=
note_toolkit() {
  case $real in /opt/gpunode/* | */generations/cuda-*) return ;; esac
  case $nl$toolkits$nl in *"$nl$real$nl"*) return ;; esac
  [ -x "$real/bin/nvcc" ] && toolkits=${toolkits:+$toolkits$nl}$real
}
note_toolkit_of() {
  case $1 in
    /usr/lib*) return ;;
    */targets/*/lib/libcudart*) folder=${1%/targets/*} ;;
    */lib64/libcudart*) folder=${1%/lib64/*} ;;
    *) return ;;
  esac
  at "$folder"
  real_path "$folder" && note_toolkit
}
for folder in /usr/local/cuda /usr/local/cuda-[0-9]* /opt/cuda /opt/cuda-[0-9]* /usr/lib/nvidia-cuda-toolkit "$@"; do
  unmanaged_path "$folder" && note_toolkit
done
each_line "$libraries" note_toolkit_of
case $toolkits in *"$nl"*) toolkits=$(say "$toolkits" | sort) ;; esac

# The job `toolkit FILE LINE` prints the line, with the release that a version.json states in place of its "-".
reader toolkit '
  function toolkit(file, said,   line, text) {
    while ((getline line < file) > 0) { gsub(/[ \t]/, "", line); text = text line }
    close(file)
    if (sub(/.*"cuda":[{][^}]*"version":"/, "", text) && match(text, /^[0-9.]+"/)) sub(/ - /, " " substr(text, 1, RLENGTH - 1) " ", said)
    print "toolkit " said
  }'
say_toolkit() {
  at "$1/bin/nvcc"
  # An audit must not report a slow toolkit as missing. It times out and names the toolkit.
  if [ -n "${is_audit:-}" ]; then out=$("$1/bin/nvcc" -V); else out=$(exec_within 10 "$1/bin/nvcc" -V); fi
  case $out in *"release "[0-9]*", V"[0-9]*) out=${out##*release } ;; *) return ;; esac
  nvcc=${out#*, V} file=$1/version.json
  [ -f "$file" ] || file=/dev/null
  old_name "$1"
  queue toolkit "$file" "${out%%,*} ${nvcc%%[!0-9.]*} - $name"
}
each_line "$toolkits" say_toolkit

reader cudnn 'function cudnn(file, b,   found) { if ((found = cudnn_version(file)) != "") print "cudnn " found }'
for header in /usr/local/cuda/include/cudnn_version.h /usr/local/cuda/include/cudnn.h \
  /usr/include/cudnn_version.h /usr/include/*-linux-gnu/cudnn_version.h /usr/include/cudnn.h; do
  at "$header"
  [ -e "$header" ] || continue
  real_path "${header%/*}"
  case $real in /opt/gpunode/*) ;; *) [ ! -L "$header" ] || real_path "$header" ;; esac
  case $real in /opt/gpunode/*) continue ;; esac
  queue_files cudnn "$header"
done

say_loaded() { case ${1##*/} in libcudart*) say "loader $1" ;; libcudnn*) say "loader-cudnn $1" ;; esac }
each_line "$libraries" say_loaded
