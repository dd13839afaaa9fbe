#!/bin/sh
# What every part of the probe uses. Starting a process costs more than all else here, so builtins come first.
# shellcheck disable=SC2034
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin:/usr/local/nvidia/bin
LC_ALL=C
export PATH LC_ALL
# No program here needs a generation's libraries, and each would look there first for its own.
login_libraries=${LD_LIBRARY_PATH:-}
while case ${LD_LIBRARY_PATH:-} in /opt/gpunode/generations/* | /opt/gpunode/versions/*) ;; *) false ;; esac do
  case $LD_LIBRARY_PATH in *:*) LD_LIBRARY_PATH=${LD_LIBRARY_PATH#*:} ;; *) unset LD_LIBRARY_PATH ;; esac
done
# The login's folder may be on a dead NFS server.
cd / || exit 1
exec 8>&2 2>/dev/null
nl='
'

say() { printf '%s\n' "$*"; }
tag() { awk -v tag="$1" '{ print tag " " $0 }'; }
has() { command -v "$1" >/dev/null; }
# at WHAT: names what is read next, for when it hangs.
at() { say "at $*"; }

# each_line TEXT COMMAND...: runs COMMAND with each line that is not empty as its last argument.
each_line() {
  each_text=$1 IFS=$nl
  shift
  set -f
  for each_item in $each_text; do
    unset IFS
    set +f
    "$@" "$each_item"
  done
  unset IFS
  set +f
}

say_lines() { each_line "$2" say "$1"; }

# real_path PATH: sets $real to the path with its links followed. Fails if there is nothing there.
real_path() {
  real=
  if [ "${1#/}" != "$1" ] && [ "${1#//}" = "$1" ] && cd -P "$1"; then
    real=$PWD
    cd /
  else
    [ -e "$1" ] && real=$(readlink -f -- "$1")
  fi
}

# An audit sets GPUNODE_TOOL_SECONDS, so that one slow tool does not use up its time.
set_seconds() { if [ "$1" -le "${GPUNODE_TOOL_SECONDS:-$1}" ]; then seconds=$1; else seconds=$GPUNODE_TOOL_SECONDS; fi; }

# exec_within SECONDS PROGRAM...: for use in a subshell, which it replaces.
exec_within() {
  set_seconds "$1"
  shift
  ! has timeout || exec timeout -s KILL "$seconds" "$@"
  exec "$@"
}
within() (exec_within "$@")

# watched SECONDS COMMAND...: runs the command in a subshell, and gives its status, or 124 if it is late.
# A program stuck in the kernel cannot be killed, so this waits for a sleeper, which the subshell kills as it ends.
# For the same reason no caller may wait for the end of the output, as $(...) does.
watched() {
  set_seconds "$1"
  shift
  # A folder in the login's PATH may hang.
  PATH=/usr/bin:/bin:$PATH sleep "$seconds" >/dev/null &
  sleeper=$!
  (
    trap 'kill -KILL $sleeper' EXIT
    "$@"
  ) </dev/null &
  if wait $sleeper; then
    kill -KILL $!
    # It may have stopped within a line.
    echo
    return 124
  fi
  wait $!
}
