#!/bin/sh
# record.sh LINE [NOTE]: adds a line to the node's history, and replaces the note that the probe carries.
. ../../platform/linux/jobs/step.sh

history=$STATE/history.jsonl
mkdir -p "$STATE"
# A power cut or a full disk may have truncated the last line.
[ ! -s "$history" ] || [ -z "$(tail -c 1 "$history")" ] || echo >>"$history"
printf '%s\n' "$1" >>"$history"
if [ "$(wc -l <"$history")" -gt 2000 ]; then
  tail -n 1000 "$history" >"$history.new~"
  mv -f "$history.new~" "$history"
fi
sync "$history" 2>/dev/null || true
[ $# -lt 2 ] || printf '%s\n' "$2" | write_file "$STATE/notes/history"
