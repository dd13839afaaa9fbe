#!/bin/sh
# Part of an audit: what the kernel's log says of each GPU.
# shellcheck disable=SC2016,SC2034,SC2154

# Reads a log on standard input, and tells the script "log-whole" if it goes back to the boot.
# A flood of one event must not push out the others, so each is sent once, with its count and its last line.
reader kernel_log '
  function kernel_log(source, b,   number, lines, is_unusable, is_whole, gpu, gpu_at, line, key, keys, n, count, last, i) {
    while ((getline < "/dev/stdin") > 0) {
      number++
      if (/Starting gVisor|^-- cut$/) is_unusable = 1
      if (!/^-- /) lines++
      if (/Linux version [0-9]/) { is_whole = 1; n = 0; split("", count) }
      if (/The NVIDIA GPU/) { gpu = $0; gpu_at = number }
      if (!/NVRM/ || !/Xid *\(|fallen off the bus|RmInitAdapter failed/) continue
      line = substr($0, 1, 300)
      if (gpu_at && number - gpu_at <= 2 && number > gpu_at && !/Xid/) line = substr(gpu, 1, 200) " ... " substr($0, index($0, "NVRM"), 100)
      key = match(line, /Xid *\([^)]*\): *[0-9]+/) ? substr(line, RSTART, RLENGTH) : substr(line, index(line, "NVRM"))
      if (!(key in count)) { if (n == 200) continue; keys[++n] = key }
      count[key]++; last[key] = line
    }
    if (is_unusable || !lines) return
    for (i = 1; i <= n; i++) print "kernel-event", source, count[keys[i]], last[keys[i]]
    print "kernel-log", source (is_whole ? "" : " partial")
    if (is_whole) print "log-whole" > "/dev/stderr"
  }'

print_log() {
  case $1 in
    dmesg) exec dmesg ;;
    journal) within 5 journalctl -k -q --no-pager || say "-- cut" ;;
    kern.log) exec tail -c 20000000 /var/log/kern.log ;;
  esac
}

# read_with_log SOURCE: runs the readers, that of this log last, and sets $told to what they told the script.
read_with_log() {
  queue at "the kernel's log"
  queue kernel_log "$1"
  { told=$(print_log "$1" | run_readers 2>&1 >&7) || exit; } 7>&1
  jobs=
}

wants_log() {
  case $told in *log-whole*) return 1 ;; esac
  [ -n "$cards" ] || [ -e /proc/driver/nvidia/version ] || [ "$smi" != absent ]
}
