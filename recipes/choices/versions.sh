#!/bin/sh
# What users' variables name: the link that stands for a generation, and its folder for LD_LIBRARY_PATH.
. ../../platform/linux/jobs/step.sh

VERSIONS=$HOME_FOLDER/versions

# link_version NAME GENERATION
link_version() {
  mkdir -p "$VERSIONS"
  [ "$(readlink "$VERSIONS/$1")" = "$2" ] || write_link "$2" "$VERSIONS/$1"
}

# NVIDIA publishes nearly all of the toolkit as wheels, and adds more with each release. So this lists what may be
# on LD_LIBRARY_PATH, not what may not: the profilers' libraries, which the driver loads by name.
fill_library_folder() {
  built=$(stat -c %y "$1")
  mkdir -p "$1/lib"
  # Pruning reads the generation's time as that of its last build.
  touch -d "$built" "$1"
  for library in "$1"/cuda/lib64/libcuinj64.so* "$1"/cuda/lib64/libaccinj64.so*; do
    [ ! -e "$library" ] || [ -L "$1/lib/${library##*/}" ] || ln -s "../cuda/lib64/${library##*/}" "$1/lib/"
  done
}
