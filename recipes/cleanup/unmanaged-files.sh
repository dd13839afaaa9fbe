#!/bin/sh
# /usr/local/cuda leads into a generation, and NVIDIA's guides have people copy files there. Those are not ours to delete.
. ../../platform/linux/jobs/step.sh

KEPT=$HOME_FOLDER/kept

# files_in GENERATION [TEST...]: prints "SIZE TIME PATH" for each file and link, but for those that gpunode rewrites.
files_in() (
  cd "$1" && shift
  find . \( -path './.*' -o -path ./lib -o -path ./verify -o -path './manifest.json*' -o -name __pycache__ \) -prune \
    -o ! -type d "$@" \( -type l -printf '%s - %P\n' -o -printf '%s %Ts %P\n' \)
)

note_contents() { files_in "$1" | write_file "$1/.contents"; }

changed_entries() { files_in "$1" | { grep -vxFf "$1/.contents" || true; }; }

# Prints the paths that were added or changed since the generation was finalised.
added_files() {
  if [ -f "$1/.contents" ]; then
    changed_entries "$1" | cut -d' ' -f3-
    return
  fi
  # With no list, it is what no part lists and nothing else links to, in a folder that has changed since.
  cat "$1"/.parts/* | cut -d' ' -f2- | (cd "$1" && { xargs -r -d '\n' readlink -e -- || true; }) >"$WORK/listed"
  real=$(readlink -e "$1")
  files_in "$1" -links 1 -cnewer manifest.json | cut -d' ' -f3- | while IFS= read -r path; do
    [ -n "$(find "$1/$path" "$(dirname "$1/$path")" -maxdepth 0 -newer "$1/manifest.json")" ] || continue
    grep -qxF "$real/$path" "$WORK/listed" || printf '%s\n' "$path"
  done
}

# keep_unmanaged_files GENERATION: for before it is removed or repaired. It stays as it is, since jobs may be using it.
keep_unmanaged_files() {
  [ -f "$1/manifest.json" ] || return 0
  real=$(readlink -e "$1") kept=$KEPT/${1##*/}
  added_files "$1" >"$WORK/added"
  : >"$WORK/kept"
  # shellcheck disable=SC2094 # The list is only read here.
  while IFS= read -r path; do
    # ldconfig makes links to the generation's own libraries, each named as its library is without the last numbers.
    if [ -L "$1/$path" ]; then
      target=$(readlink -m "$1/$path")
      case $target in "$real"/*/"${path##*/}".*) grep -qxF "${target#"$real"/}" "$WORK/added" || continue ;; esac
    fi
    [ "$(stat -c '%s %y' "$1/$path")" != "$(stat -c '%s %y' "$kept/$path" 2>/dev/null)" ] || continue
    mkdir -p "$kept"
    (cd "$1" && cp -a --parents --backup=numbered -- "$path" "$kept/")
    printf '%s\n' "$path" >>"$WORK/kept"
  done <"$WORK/added"
  [ -s "$WORK/kept" ] || return 0
  note "files that gpunode did not put in ${1##*/} are kept in $kept: $(head -n 5 "$WORK/kept" | paste -sd' ')$(
    awk 'END { if (NR > 5) printf ", and %d more", NR - 5 }' "$WORK/kept"
  )"
}
