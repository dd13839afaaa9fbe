#!/bin/sh
# Part of the probe: what gives users a generation.
# shellcheck disable=SC2154
. ./environment-file.sh
. ./login-files.sh

at /etc/environment
reader environment "$environment_awk"'
  function environment(file, is_managed) { env_read(file, is_managed == "yes"); env_report() }'
if [ -f /etc/environment ] && [ -r /etc/environment ]; then
  if [ -f /etc/profile.d/zz-gpunode.sh ]; then queue environment /etc/environment yes; else queue environment /etc/environment; fi
elif [ -f "$environment_seen" ] && { [ -e /etc/environment ] || [ -L /etc/environment ]; }; then
  {
    read -r stamp_then
    while IFS= read -r line; do say "$line"; done
  } <"$environment_seen"
  # A link into a folder of root's shows no stamp. One that leads nowhere does not either.
  if stamp_now=$(environment_stamp); then
    [ "$stamp_now" = "$stamp_then" ] || say "env-problem only root can read it, and it has changed since the last switch"
  elif target=$(readlink -m /etc/environment) && [ -x "${target%/*}" ]; then
    say "env-problem it is a broken link"
  fi
elif [ -e /etc/environment ]; then
  say "env-problem only root can read it"
fi

for file in /etc/profile.d/zz-gpunode.sh /etc/ld.so.conf.d/0000-gpunode.conf; do
  [ ! -e "$file" ] || [ -r "$file" ] || say "env-closed $file"
done

reader login_files "$login_awk"
! find_sshd_files || queue login_files /etc "$drop_ins"
reader environment_mount '
  function environment_mount(file, b,   text, word, is_read_only) {
    while ((getline text < file) > 0) if (split(text, word, " ") && word[2] == "/etc/environment") is_read_only = word[4] ~ /^ro/
    close(file)
    if (is_read_only) print "login-block /etc/environment read-only"
  }'
queue_files environment_mount /proc/self/mounts

at /opt/gpunode/versions
for link in /opt/gpunode/versions/*[!~]; do
  [ -L "$link" ] && real_path "$link" && say "version-link ${link##*/} ${real##*/}"
done
for folder in /opt/gpunode/generations/*/lib; do
  [ -d "$folder" ] && folder=${folder%/lib} && say "library-folder ${folder##*/}"
done
