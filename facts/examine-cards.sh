#!/bin/sh
# Part of an audit: what the bus, the driver and the kernel's log say of each card.
# shellcheck disable=SC2154

# A flood of one event must not push out the others, so each is sent once, with its count and its last line.
# It succeeds only if the log goes back to the boot.
# shellcheck disable=SC2016
kernel_events='
  /Starting gVisor|^-- cut$/ { unusable = 1 }
  !/^-- / { lines++ }
  /Linux version [0-9]/ { whole = 1; n = 0; split("", count) }
  /The NVIDIA GPU/ { card = $0; card_at = NR }
  /NVRM/ && /Xid *\(|fallen off the bus|RmInitAdapter failed/ {
    line = substr($0, 1, 300)
    if (card_at && NR - card_at <= 2 && NR > card_at && !/Xid/) line = substr(card, 1, 200) " ... " substr($0, index($0, "NVRM"), 100)
    key = match(line, /Xid *\([^)]*\): *[0-9]+/) ? substr(line, RSTART, RLENGTH) : substr(line, index(line, "NVRM"))
    if (!(key in count)) { if (n == 200) next; keys[++n] = key }
    count[key]++; last[key] = line
  }
  END {
    if (unusable || !lines) exit 1
    for (i = 1; i <= n; i++) print "kernel-event", source, count[keys[i]], last[keys[i]]
    print "kernel-log", source (whole ? "" : " partial")
    exit !whole
  }'

read_log() {
  dmesg | awk -v source=dmesg "$kernel_events" && return
  has journalctl && { within 5 journalctl -k -q --no-pager || say "-- cut"; } | awk -v source=journal "$kernel_events" && return
  [ -r /var/log/kern.log ] && tail -c 20000000 /var/log/kern.log | awk -v source=kern.log "$kernel_events"
}

# A card that has fallen off the bus reads as all ones, which lspci shows as `rev ff`.
for place in $cards; do
  at "$place/config"
  printf 'config %s' "${place##*/}"
  od -An -N2 -tx1 "$place/config" || echo
done
if [ -n "$cards" ] || [ -e /proc/driver/nvidia/version ] || [ "$smi" != absent ]; then
  at "the kernel's log"
  read_log
fi
if has nv-fabricmanager; then
  at nv-fabricmanager
  say_lines fabric-manager "$(within 5 nv-fabricmanager --version </dev/null)"
fi
