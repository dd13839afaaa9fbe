#!/bin/sh
# Part of the probe: one run of awk reads the files of all other parts. They queue jobs, and `run_readers` does them.
# shellcheck disable=SC2016,SC2154

# awk takes longer to compile all the readers than to start, so a subshell that needs few of them begins anew.
forget_readers() { readers='' dispatch='' jobs=''; }
forget_readers

# reader KIND AWK: AWK defines the function KIND(a, b). All readers share their global variables.
reader() {
  readers=$readers$2$nl
  dispatch="$dispatch if (ARGV[job] == \"$1\") $1(ARGV[job + 1], ARGV[job + 2]);"
}

# queue KIND [A [B]]. To open a folder or a pipe would end or hang the whole run, so callers test their files.
queue() {
  case ${2:-}${3:-} in *"$nl"*) return ;; esac
  jobs=$jobs$1$nl${2:--}$nl${3:--}$nl
}

# queue_files KIND FILE...: a job for each file that can be read.
queue_files() {
  queued_kind=$1
  shift
  for queued_file; do
    [ ! -f "$queued_file" ] || [ ! -r "$queued_file" ] || queue "$queued_kind" "$queued_file"
  done
}

# What a reader prints goes to gpunode, and what it prints to standard error is a word for this script.
# Fails if a job was left undone.
run_readers() {
  [ -n "$jobs" ] || return 0
  IFS=$nl
  set -f
  # shellcheck disable=SC2086
  set -- $jobs
  set +f
  unset IFS
  jobs=
  awk "$readers BEGIN { for (job = 1; job < ARGC; job += 3) { $dispatch } }" "$@" && return
  # mawk gives up at a file with an I/O error, and does not name it. A second run tells how far it comes.
  say
  awk "$readers BEGIN { for (job = 1; job < ARGC; job += 3) { print \"\\njob \" ARGV[job + 1]; fflush(); $dispatch } }" "$@" \
    </dev/null 2>&1 | sed -n 's/^job /at /p' | tail -n 1
  return 1
}

reader at 'function at(what, b) { print "at " what; fflush() }'

reader tagged '
  function tagged(file, tag,   line) {
    while ((getline line < file) > 0) print tag " " line
    close(file)
  }'
# send_file TAG FILE: has the file's lines printed under that tag.
send_file() { [ -f "$2" ] && [ -r "$2" ] && queue tagged "$2" "$1"; }
