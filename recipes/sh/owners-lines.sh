#!/bin/sh
# The profile and the loader's file are gpunode's, and are written anew. Lines that the owner has added to them move
# to a file beside each, where they still take effect, and lose to the generation's.
. ./environment-block.sh
. ./take-over.sh

NEWLINE='
'

# move_lines FROM TO LINES
move_lines() {
  [ -n "$3" ] || return 0
  kept=$(cat "$2" 2>/dev/null || true)
  case "$NEWLINE$kept$NEWLINE" in *"$NEWLINE$3$NEWLINE"*) return 0 ;; esac
  [ -f "$2" ] || cp -p "$1" "$2.new~"
  printf '%s\n%s\n' "${kept:-# These lines were found in ${1##*/}. This file is yours.}" "$3" | write_file "$2"
  note "moved your lines in $1 to $2"
}

keep_owners_lines() {
  if [ -f "$LOADER" ]; then
    lines=$(awk -v former="$(cat "$TAKEN/former" 2>/dev/null || echo -)/" \
      'NF && !/^\/opt\/gpunode\/generations\/[^\/]*\/(cuda\/lib64|openblas\/lib)$/ && index($0, former) != 1' "$LOADER")
    move_lines "$LOADER" /etc/ld.so.conf.d/0001-local.conf "$lines"
  fi
  [ -f "$PROFILE" ] || return 0
  # Every release's lines. The bare ones are ours only after another of ours.
  lines=$(awk '/gpunode_(first|path|rest|entry)|^# Written by gpunode|^  case .2.3 in| -v ours=\/opt\/gpunode\// ||
    /^export (CUDA_HOME|CAFFE_ROOT|KALDI_ROOT)=\/opt\/gpunode\/[^ ]*$/ || is_ours && /^(export [A-Z_]*PATH| *done|[}])$/ { is_ours = 1; next }
    NF { is_ours = 0; print }' "$PROFILE")
  # Half of a command would stop every login's profile.
  printf '%s\n' "$lines" | bash -n 2>/dev/null || lines=$(printf '%s\n' "$lines" | sed 's/^/# /')
  move_lines "$PROFILE" /etc/profile.d/zz-added.sh "$lines"
}
