#!/bin/sh
# For NVIDIA's libraries that a generation keeps among its toolkit's files. Their packages conflict with one
# another, so they are unpacked and never installed. A part holds include/ and lib/.
. ../../platform/packages.sh
. ../generation/scripts/generation.sh

# gather_libraries UNPACKED PART NAME
gather_libraries() {
  mkdir -p "$2/lib"
  # An absolute link would lead out of the generation.
  find "$1" ! -type d ! -lname '/*' -name "lib$3*" \( -name '*.so*' -o -name '*.a' \) -exec mv -f -t "$2/lib" {} +
  # The plain names are made by the packages' install scripts, which did not run.
  for file in "$2"/include/*_v[0-9]*.h "$2"/lib/*_v[0-9]*.a "$2"/lib/*.so.[0-9]*; do
    [ -f "$file" ] || continue
    name=${file##*/}
    for plain in $(printf '%s\n' "$name" | sed -nE 's/_v[0-9]+(\.[ha])$/\1/p; s/(\.so\.[0-9]+)\..*/\1/p; s/\.so\..*/.so/p'); do
      [ -e "${file%/*}/$plain" ] || ln -sfn "$name" "${file%/*}/$plain"
    done
  done
}

# library_files TOOLKIT "HEADER_PREFIX..." "LIBRARY_PREFIX...": those that are there, a line each.
library_files() {
  for prefix in $2; do find "$1/include/" -mindepth 1 -maxdepth 1 -name "$prefix*"; done
  for prefix in $3; do find "$1/lib64/" -mindepth 1 -maxdepth 1 -name "lib$prefix*"; done
}

# place_library GENERATION KEY NAME "HEADER_PREFIX..." "LIBRARY_PREFIX..."
place_library() {
  begin_part "$1"
  copy_tree "$PARTS/$2/include" "$1/cuda/include"
  copy_tree "$PARTS/$2/lib" "$1/cuda/lib64"
  # A copy that someone put into the toolkit must not mix with this one.
  library_files "$1/cuda" "$4" "$5" | while IFS= read -r file; do
    [ -e "$PARTS/$2/include/${file##*/}" ] || [ -e "$PARTS/$2/lib/${file##*/}" ] || rm -rf "$file"
  done
  (cd "$1" && library_files cuda "$4" "$5" | while IFS= read -r file; do find "$file" -xtype f; done) | finish_part "$1" "$3"
}
