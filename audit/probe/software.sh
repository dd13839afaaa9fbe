#!/bin/sh
# Part of an audit: the nvcc that a shell finds, the libraries that the loader can pick, and what the apps load.
# Its lines hold fields with tabs between them. Only three of a shell's variables are sent.
# shellcheck disable=SC2154
. ../../recipes/library/probe-headers.sh

sw_tab='	'
sw_say() {
  sw_line="$1 $2"
  shift 2
  for sw_field; do sw_line=$sw_line$sw_tab$sw_field; done
  printf '%s\n' "$sw_line"
}

# Sets $real, to nothing where there is no such folder. cd needs no process, as readlink would.
sw_resolve() {
  real=
  case $1 in /*) ! cd -P "$1" || real=$PWD ;; esac
}

# Adds a folder to $folders, once.
sw_add_folder() {
  sw_resolve "$1"
  case $folders in *"$nl$real$nl"*) ;; *) [ -z "$real" ] || folders=$folders$real$nl ;; esac
}

sw_in_home() {
  case $1 in /home/* | /root/* | "${HOME%/}"/*) [ -n "${HOME%/}" ] ;; *) false ;; esac
}

# Whether the nvcc in a folder is conda's or lies in a home, and is not the one that /usr/local/cuda has.
sw_is_personal() {
  if [ ! -d "$1/../conda-meta" ]; then
    sw_in_home "$1" || return
    [ ! -L "$1/nvcc" ] || sw_in_home "$(readlink -e "$1/nvcc")" || return
  fi
  # shellcheck disable=SC3013
  ! [ "$1/nvcc" -ef /usr/local/cuda/bin/nvcc ]
}

# sw_shell NAME PATH CUDA_HOME LD_LIBRARY_PATH
sw_shell() {
  nvcc='' personal='' top='' searched=''
  IFS=:
  for entry in $2; do
    case $entry in /*) ;; *) continue ;; esac
    if [ ! -f "$entry/nvcc" ] || [ ! -x "$entry/nvcc" ]; then continue; fi
    if sw_is_personal "$entry"; then personal=${personal:-$entry/nvcc}; else nvcc=$entry/nvcc && break; fi
  done
  for entry in $4; do
    sw_add_folder "$entry"
    [ -z "$real" ] || searched=$searched:$real
  done
  IFS=$nl
  if [ -n "$nvcc" ]; then
    if [ -L "$nvcc" ]; then file=$(readlink -e "$nvcc"); else file=$nvcc; fi
    sw_resolve "${file%/*}"
    top=${real%/*}
    case $tops in *"$nl$top$nl"*) ;; *)
      tops=$tops$top$nl
      # A generation's version is in its name.
      case $top in */generations/cuda-*) ;; *)
        for line in $("$nvcc" -V); do case $line in *release*) sw_say nvcc "$top" "$line" ;; esac done ;;
      esac ;;
    esac
  fi
  sw_resolve "$3"
  sw_say shell "$1" "$nvcc" "$top" "$3" "$real" "$searched" "$personal"
}

# env prints the variable that it adds last. That marks the end, since a program that a startup file leaves running would keep the pipe open.
sw_login() {
  if [ -n "${GPUNODE_NO_LOGIN_SHELL:-}" ]; then return; fi
  [ -z "$login_libraries" ] || export LD_LIBRARY_PATH="$login_libraries"
  case ${SHELL:-} in
    *csh) echo 'exec /usr/bin/env gpunode-end=' | exec_within 4 "$SHELL" -l ;;
    *) exec_within 4 "${SHELL:-/bin/sh}" -l -c 'echo; exec /usr/bin/env gpunode-end=' ;;
  esac
}

sw_read_login() {
  path='' home='' libraries=''
  while IFS= read -r line; do
    case $line in
      PATH=*) path=${line#*=} ;;
      CUDA_HOME=*) home=${line#*=} ;;
      LD_LIBRARY_PATH=*) libraries=${line#*=} ;;
      gpunode-end=) sw_shell login "$path" "$home" "$libraries" && return ;;
    esac
  done
}

sw_libraries() {
  for line in $cached; do
    case $line in ?libcudart.so* | ?libcuda.so* | ?libopenblas.so*) ;; *) library_of "${line#?}" || continue ;; esac
    case ${line%%=>*} in *\(*64*) file=${line#*=> } ;; *) continue ;; esac
    sw_add_folder "${file%/*}"
    sw_say cached "$real" "${file##*/}"
  done
  set +f
  for folder in /usr/local/cuda/lib64 /usr/local/lib /usr/local/lib64 /usr/lib64 /usr/lib/*-linux-gnu /opt/OpenBLAS/lib \
    /opt/gpunode/current/cuda/lib64; do
    sw_add_folder "$folder"
  done
  set -f
  set --
  for top in $tops /usr/local/cuda /opt/gpunode/current/cuda; do
    sw_add_folder "$top/lib64"
    sw_resolve "$top"
    case $nl$*$nl in *"$nl$real/include$nl"*) ;; *) [ -z "$real" ] || set -- "$@" "$real/include" ;; esac
  done
  # In the order in which the compiler looks, after the toolkit's own.
  set +f
  for folder in "$@" /usr/local/include /usr/include/*-linux-gnu /usr/include; do queue headers "$folder" header; done
  set -f
  set --
  for folder in $folders; do
    set +f
    for file in "$folder"/$library_glob; do
      case ${file##*/} in libcudart.so* | libcuda.so* | libopenblas*) ;; *) library_of "${file##*/}" || continue ;; esac
      set -- "$@" "$file"
    done
  done
  set -f
  [ $# -eq 0 ] || stat -Lc "library %d:%i$sw_tab%s$sw_tab%n" "$@"
}

# The loader lists a file's libraries as it does for ldd, and runs none of its code.
sw_trace() {
  for line in $(LD_LIBRARY_PATH=$generation/cuda/lib64:$generation/openblas/lib:$generation/openblas/compat \
    LD_TRACE_LOADED_OBJECTS=1 "$loader" "$generation/$2"); do
    case $line in *'not found' | *libcu* | *libn[cpv]* | *libopenblas*) sw_say app-loads "$1" "$2" "${line#"$sw_tab"}" ;; esac
  done
  sw_say app-traced "$1"
}

# A build records a few files that together need all the app's libraries. Otherwise its first programs are traced.
sw_app() {
  traced=0
  if [ -s "$generation/.checked/$1" ]; then
    while IFS=' ' read -r kind value; do
      case $kind in
        code) sw_say app-code "$1" "$value" ;;
        sample) sw_trace "$1" "apps/$1/$value" ;;
      esac
    done <"$generation/.checked/$1"
    sw_say app-recorded "$1"
    return
  fi
  for launcher in "$generation"/bin/*; do
    while IFS=' ' read -r word program _; do
      case $word:$program in "exec:"*"/apps/$1/"*) program=apps/$1/${program#*/apps/"$1"/} ;; *) continue ;; esac
      # 0 is a program that the loader links. Anything else is a script, or static.
      ! "$loader" --verify "$generation/$program" || sw_trace "$1" "$program"
      traced=$((traced + 1))
    done <"$launcher"
    [ "$traced" -lt 3 ] || break
  done
  [ "$traced" -eq 0 ] || sw_say app-traced "$1"
}

sw_apps() {
  sw_resolve /opt/gpunode/current
  generation=$real
  [ -n "$generation" ] || return 0
  for loader in /lib64/ld-linux-x86-64.so.2 /lib/ld-linux-aarch64.so.1 /lib64/ld64.so.2 ''; do [ ! -x "$loader" ] || break; done
  set +f
  for app in "$generation"/apps/*; do
    if [ -d "$app" ] && [ -n "$loader" ]; then sw_app "${app##*/}"; fi
  done
}

sw_startup_files() {
  sw_say home "$HOME"
  queue_files mentions /etc/environment /etc/profile /etc/profile.d/*.sh /etc/bash.bashrc /etc/bashrc \
    "$HOME/.profile" "$HOME/.bash_profile" "$HOME/.bashrc" "$HOME/.zshenv" "$HOME/.zshrc"
}

sw_all() {
  forget_readers
  reader headers "$headers_awk"
  reader mentions "$mentions_awk"
  folders=$nl tops=$nl
  set -f
  sw_shell ssh "$PATH" "${CUDA_HOME:-}" "$login_libraries"
  cd / || return
  if [ -L /usr/local/cuda ] && [ ! -e /usr/local/cuda ]; then say "link-dangles yes"; fi
  [ -z "${GPUNODE_NO_LOGIN_SHELL:-}" ] || say "login-skipped yes"
  sw_login | {
    sw_read_login
    sw_libraries
    sw_apps
    set +f
    sw_startup_files
    run_readers && say "software yes"
  }
}

# Any of those folders may be on a dead NFS server.
at "the libraries and apps"
watched 8 sw_all
[ $? != 124 ] || stalled "software the login's folders, libraries and apps"
