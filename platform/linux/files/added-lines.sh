#!/bin/sh
# A file of gpunode's own is written anew or removed whole. Lines that the owner has added to it first move to a file
# beside it, where they still take effect.
. ../../apt/install/pin-file.sh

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

# added_stanzas FILE PATTERN: those that do not match, each after a blank line, and the comments in those that do.
added_stanzas() {
  awk -v ours="$2" '
    function end_stanza() {
      if (fields != "" && fields !~ ours) printf "\n%s", whole
      else printf "%s", remarks
      fields = whole = remarks = ""
    }
    !NF || /^Package:/ && fields != "" { end_stanza() }
    /^[ \t#]*$|^Explanation: gpunode:/ { next }
    { whole = whole $0 "\n" }
    /^(#|Explanation:)/ { remarks = remarks (/^#/ ? "" : "# ") $0 "\n"; next }
    { fields = fields $0 ";" }
    END { end_stanza() }' "$1"
}

# keep_added_lines FILE...: for gpunode's files of apt, modprobe and systemd.
keep_added_lines() {
  for own_file; do
    [ -f "$own_file" ] || continue
    case $own_file in
      */00-gpunode.pref)
        beside=00-local.pref
        own_names=$(own_pins "$own_file" | sed 's/[.+]/[&]/g' | paste -sd'|')
        added=$(added_stanzas "$own_file" "^Package: (${own_names:--});Pin: version [^ ;*]*;Pin-Priority: 1001;\$")
        ;;
      */zz-gpunode-repository.pref)
        beside=zz-local.pref
        added=$(added_stanzas "$own_file" '^Package: (/.[(])?cuda-drivers[|* ]+dkms')
        ;;
      */gpunode-cuda.list)
        beside=local-added.list
        # Where apt has no signed-by, the line names no key.
        added=$(awk '!/^[ \t#]*$|gpunode-cuda[.]gpg/ && !(NR == 1 && /^[# ]*deb [^ ]*\/ \/$/)' "$own_file")
        ;;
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
      *) die "gpunode does not know its own lines in $own_file." ;;
    esac
    move_lines "$own_file" "${own_file%/*}/$beside" "$added"
  done
}
