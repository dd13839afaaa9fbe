#!/bin/sh
# elf_files FOLDER: its programs and shared libraries, a line each.
elf_files() {
  magic=$(printf '\177ELF')
  find "$1" -type f \( -perm -u+x -o -name '*.so' -o -name '*.so.*' \) -exec grep -l -m 1 "^$magic" {} + |
    while IFS= read -r file; do
      [ "$(head -c 4 "$file")" != "$magic" ] || printf '%s\n' "$file"
    done
}

# patchelf before 0.9 cannot do all that relocate.sh asks of it.
has_patchelf() { patchelf --help 2>&1 | grep -qF -e --remove-rpath; }
