#!/bin/sh
# Keeps gpunode out of folders that another machine uses too.
#
# A folder that is not on the mount of /etc gets a mark with the boot that last changed it, and /etc has a list of this
# machine's boots. No two machines have one boot id, whereas a cloned disk copies a machine-id, and a host can be renamed.
. ./filesystems.sh

MARK=.gpunode-machine
OWN_BOOTS=/etc/gpunode-boots
MARKED_FOLDERS="$HOME_FOLDER /usr/local $STATE"
# Containers share their host's boot id.
this_boot="$(cat /proc/sys/kernel/random/boot_id 2>/dev/null) $(uname -n)"

# for_separate_folders COMMAND: runs it with each folder that could be shared, after read_mount.
for_separate_folders() {
  read_mount /etc
  own_mount=$mount_id
  for separate in $MARKED_FOLDERS; do
    read_mount "$separate"
    [ "$mount_id" = "$own_mount" ] || "$1" "$separate"
  done
}

refuse_if_shared() {
  harm="A change on one node would change the others."
  fix="Mount a disk of this node's own on $1. A bind mount of a local folder will do."
  claim="If no other machine uses it, say so with \`sudo install -D -m 644 /dev/null $1/$MARK\`."
  if [ -e "$1/$MARK" ]; then
    mark=$(head -n 1 "$1/$MARK")
    [ -z "$mark" ] || [ "$mark" = "$this_boot" ] || grep -qsxF "$mark" "$OWN_BOOTS" ||
      die "$1 is shared with another machine, ${mark#* }, which has marked it as its own. $harm" "$fix" "$claim"
  elif is_network_filesystem; then
    die "$1 is on a filesystem that machines share: $mount_point is $mount_type. $harm" "$fix" "$claim"
  elif [ "$1" = "$HOME_FOLDER" ] && [ -d "$1/generations" ] && [ ! -d "$STATE/jobs" ]; then
    die "$1 is shared with another machine: it holds generations, and gpunode never ran on this one. $harm" "$fix" "$claim"
  fi
}

is_network_filesystem() {
  case ${mount_type#fuse.} in
    nfs | nfs4 | cifs | smb3 | lustre | gpfs | beegfs | ceph | ceph-fuse | glusterfs | wekafs | panfs | afs | gfs2 | ocfs2 | sshfs | juicefs) ;;
    *) return 1 ;;
  esac
}

write_mark() {
  [ "$(cat "$1/$MARK" 2>/dev/null)" != "$this_boot" ] || return 0
  # The list first, so that a power cut cannot leave a mark that this machine does not know.
  grep -qsxF "$this_boot" "$OWN_BOOTS" ||
    { cat "$OWN_BOOTS" 2>/dev/null || true; printf '%s\n' "$this_boot"; } | write_file "$OWN_BOOTS" || return 0
  mkdir -p "$1" || return 0
  if [ -e "$1/$MARK" ]; then
    printf '%s\n' "$this_boot" | write_file "$1/$MARK" || true
  else
    # Of two machines that start together, only one can make the link.
    new=$1/$MARK.${this_boot%% *}
    { printf '%s\n' "$this_boot" >"$new" && ln "$new" "$1/$MARK"; } || true
    rm -f "$new"
  fi
}

# The server's side of NFS. An export ends at the next mount, and one of / is only the root of NFSv4's names.
refuse_exports() {
  [ -s /var/lib/nfs/etab ] || return 0
  while read -r exported _; do
    for ours in $MARKED_FOLDERS; do
      read_mount "$ours"
      case $real/:$exported/ in "$exported"/*:"${mount_point%/}"/*)
        die "$ours is shared with other machines: this node exports $exported over NFS. A change here would change them." \
          "Stop exporting it, or mount a folder that is not exported on $ours."
        ;;
      esac
    done
  done </var/lib/nfs/etab
}

require_own_folders() {
  refuse_exports
  for_separate_folders refuse_if_shared
}

# Under the node's lock. It goes on without a mark on a full disk, where a change must still be undone.
claim_folders() {
  for_separate_folders write_mark 2>/dev/null
  require_own_folders
}

remove_marks() {
  for marked in $MARKED_FOLDERS; do [ ! -e "$marked/$MARK" ] || rm "$marked/$MARK"; done
  rm -f "$OWN_BOOTS"
}
