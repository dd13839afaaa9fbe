#!/bin/sh
# relocate.sh OUT SOURCE_TREE: makes a build work as apps/NAME of any generation, on any node, by giving it only
# relative paths. RPATH is used because, unlike RUNPATH, it beats LD_LIBRARY_PATH and holds for the libraries'
# own libraries.
. ../../platform/linux/jobs/step.sh
. ../../platform/linux/files/elf.sh

out=$1 tree=$2

# Sets $top to the way from a file's folder up to the app's own.
climb() { top=$(printf '%s' "${1#"$out"/}" | sed 's|[^/]*$||; s|[^/]*/|../|g').; }

# Prints an absolute path of the build or of a generation as one from $top, and fails for any other.
relative() {
  case $1 in
    "$out" | "$out"/*) printf '%s' "$top${1#"$out"}" ;;
    "$tree" | "$tree"/*) printf '%s' "$top${1#"$tree"}" ;;
    "$HOME_FOLDER"/generations/*/*) printf '%s' "$top/../../${1#"$HOME_FOLDER"/generations/*/}" ;;
    *) return 1 ;;
  esac
}

find "$out" -type l -lname '/*' | while IFS= read -r link; do
  climb "$link"
  if target=$(relative "$(readlink "$link")"); then ln -sfn "$target" "$link"; fi
done

# Without patchelf, link-with-rpath.sh has done this.
{ ! has_patchelf || elf_files "$out"; } | while IFS= read -r file; do
  # A static program has no search path to set.
  old=$(patchelf --print-rpath "$file" 2>/dev/null) || continue
  climb "$file"
  new=
  for folder in ../../cuda/lib64 ../../openblas/lib ../../openblas/compat lib; do new=$new:\$ORIGIN/$top/$folder; done
  set -f
  for entry in $(printf '%s' "$old" | tr ':' ' '); do
    case $entry in
      # The stubs are for linking. At run time they would stand in for the driver.
      */stubs | */stubs/) ;;
      /* ) if inside=$(relative "$entry"); then new=$new:\$ORIGIN/$inside; else new=$new:$entry; fi ;;
      \$*) new=$new:$entry ;;
    esac
  done
  set +f
  chmod u+w "$file"
  patchelf --remove-rpath "$file"
  patchelf --force-rpath --set-rpath "${new#:}" "$file"
done

# Text files cannot be relative. Their paths are put right in each generation, from this list.
[ "$tree" = "$out" ] || grep -rlIF "$tree" "$out" | xargs -r -d '\n' sed -i "s|$tree|$out|g"
(cd "$out" && { grep -rlIF "$HOME_FOLDER/" . || true; }) >"$TMPDIR/texts"
mv "$TMPDIR/texts" "$out/.texts-with-paths"
