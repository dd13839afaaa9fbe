#!/bin/sh
# gpunode's lines in /etc/environment.
. ../../../platform/linux/jobs/step.sh
. ../probe/environment-file.sh

PROFILE=/etc/profile.d/zz-gpunode.sh

# with_environment ACTION [LINES]: runs that awk code on what is read of the file.
with_environment() {
  is_managed=0
  [ ! -f "$PROFILE" ] || is_managed=1
  GPUNODE_LINES=${2:-} awk "$environment_awk BEGIN { env_read(\"/etc/environment\", $is_managed); $1 }"
}

has_block() { with_environment 'for (i = 1; i <= env_count; i++) if (env_ours[i] != "" || env_edited[i]) exit 0; exit 1'; }

# Its lines, with only gpunode's own entries.
read_block() { with_environment 'env_report()' | sed -n 's/^env-block //p'; }

# write_block LINES: puts them in the place of the earlier ones, and keeps every unmanaged line.
write_block() {
  file=$(readlink -m /etc/environment)
  backup=$STATE/backup/environment
  if [ ! -f "$file" ]; then
    record made-environment
  elif ! has_block; then
    mkdir -p "$STATE/backup"
    # Its folder may be what keeps users from reading it.
    (umask 077 && rm -f "$backup" && cat "$file" >"$backup")
  fi
  written=$WORK/environment
  (umask 077 && with_environment 'env_write(ENVIRON["GPUNODE_LINES"])' "$1" >"$written")
  # The administrator's last line may have had no newline.
  if [ -f "$backup" ] && awk 1 "$backup" | cmp -s - "$written"; then written=$backup; fi
  if [ ! -s "$written" ] && recorded made-environment; then
    rm -f "$file" "$STATE/records/made-environment"
  elif ! cmp -s "$written" "$file"; then
    write_file "$file" <"$written"
  fi
  rm "$WORK/environment"
  [ -z "$1" ] || { environment_stamp && with_environment 'env_report()'; } | write_file "$environment_seen"
}

remove_block() {
  ! has_block || write_block ""
  rm -f "$environment_seen"
}
