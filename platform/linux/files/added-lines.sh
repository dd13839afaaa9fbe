#!/bin/sh
# A file of gpunode's own is written anew or removed whole. Lines that an administrator has added to it first move to a file
# beside it, where they still take effect.
. ../../packages.sh

NEWLINE='
'

# move_lines FROM TO LINES
move_lines() {
  [ -n "$3" ] || return 0
  moved=$(cat "$2" 2>/dev/null || true)
  case "$NEWLINE$moved$NEWLINE" in *"$NEWLINE$3$NEWLINE"*) return 0 ;; esac
  # The lines may hold a secret, so the new file gets the old one's mode.
  [ -f "$2" ] || { cp -p "$1" "$2.new~" && : >"$2.new~"; }
  printf '%s\n%s\n' "${moved:-# These lines were found in ${1##*/}. This file is yours.}" "$3" | write_file "$2"
  note "moved your lines in $1 to $2"
}

# keep_added_lines FILE...: for gpunode's files of the package manager, modprobe and systemd.
keep_added_lines() {
  for own_file; do
    [ -f "$own_file" ] || continue
    case $own_file in
      */gpunode-nouveau.conf)
        beside=local-added.conf
        added=$(awk '!/^[ \t#]*$|^# Written by gpunode|^[# ]*(blacklist nouveau|options nouveau modeset=0)$/' "$own_file")
        ;;
      *.service.d/gpunode.conf)
        beside=local-added.conf
        added=$(awk '/^\[/ { section = $0 "\n"; next }
          !/^[ \t#]*$|^# Written by gpunode|^(StopWhenUnneeded=false|ExecStartPost=-.usr.bin.nvidia-smi -pm 1)$/ {
            print section $0; section = ""
          }' "$own_file")
        ;;
      *) find_added_lines "$own_file" ;;
    esac
    move_lines "$own_file" "${own_file%/*}/$beside" "$added"
  done
}
