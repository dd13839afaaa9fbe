#!/bin/sh
# For NVIDIA's libraries that a generation keeps among its toolkit's files. Their packages conflict with one
# another, so they are unpacked and never installed. A part holds include/ and lib/.
. ../../platform/apt/install/unpack-packages.sh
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

# place_library GENERATION KEY NAME
place_library() {
  begin_part "$1"
  # A copy that someone put into the toolkit must not mix with this one.
  for file in "$1/cuda/include/$3"* "$1/cuda/lib64/lib$3"*; do
    [ -e "$PARTS/$2/include/${file##*/}" ] || [ -e "$PARTS/$2/lib/${file##*/}" ] || rm -rf "$file"
  done
  copy_tree "$PARTS/$2/include" "$1/cuda/include"
  copy_tree "$PARTS/$2/lib" "$1/cuda/lib64"
  (cd "$1" && find "cuda/include/$3"* "cuda/lib64/lib$3"* -xtype f) | finish_part "$1" "$3"
}
