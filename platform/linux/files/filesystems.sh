#!/bin/sh
# What the filesystem under a folder allows. A folder that is not there yet is judged by where it would be made.
. ../jobs/step.sh

# read_mount FOLDER: sets $real to the folder or its nearest parent, with links followed, and $mount_id, $mount_type,
# $mount_options and $mount_point to those of its mount.
# shellcheck disable=SC2034
read_mount() {
  real=$(readlink -m "$1")
  # With the dot, an automounter mounts it.
  until [ -e "$real/." ]; do real=${real%/*}; done
  real=${real:-/}
  mount=$(REAL=$real awk '{ point = $5; gsub(/\\040/, " ", point); start = point == "/" ? point : point "/" }
    index(ENVIRON["REAL"] "/", start) == 1 && length(point) >= longest {
      longest = length(point)
      for (i = 7; i < NF && $i != "-"; i++) continue
      found = $1 " " $(i + 1) " ," $6 "," $NF ", " point
    }
    END { print found }' /proc/self/mountinfo)
  read -r mount_id mount_type mount_options mount_point <<END
$mount
END
}

# require_writable FOLDER...
require_writable() {
  for folder; do
    [ -e "$folder" ] || [ ! -L "$folder" ] ||
      die "$folder is a link to $(readlink "$folder"), which is not there." "Mount that disk, or make the folder."
    [ ! -w "$folder" ] || continue
    read_mount "$folder"
    [ ! -w "$real" ] || continue
    case $mount_options in *,ro,*)
      die "gpunode has to write in $folder, and $mount_point is mounted read-only." \
        "Run \`sudo mount -o remount,rw $mount_point\`. If you did not mount it so, read \`dmesg\` for disk errors first."
      ;;
    esac
    die "gpunode has to write in $folder, and $(id -un) may not write in $real." "See whether \`lsattr -d $real\` shows the flag i."
  done
}

# require_executable FOLDER...
require_executable() {
  for folder; do
    read_mount "$folder"
    case $mount_options in *,noexec,*)
      die "Programs have to run from $folder, and $mount_point is mounted noexec." \
        "Run \`sudo mount -o remount,exec $mount_point\` and change /etc/fstab, or mount another disk on $folder."
      ;;
    esac
  done
}
