#!/bin/sh
# reinstall-damaged.sh PACKAGE...: reinstalls those whose files are missing or changed. A generation's files are hard
# links of the packages' own, so a write into one of them damages both, and the package must be repaired first.
. ../install/apt.sh
. ../../../recipes/cuda/scripts/cuda-link.sh

is_damaged() {
  # Documentation is often left out on purpose, and a conffile (c) may be edited.
  if dpkg --verify "$1" | grep -qvE ' c /|/usr/share/'; then return 0; fi
  # Older releases of dpkg verify no links.
  dpkg -L "$1" | grep -E '^/usr/local/cuda-|/libcuda\.so' | xargs -r -d '\n' ls -d 2>&1 >/dev/null | grep -q .
}

# Many packages hold the links lib64 and include. dpkg takes that for a conflict unless they lead to a folder already.
restore_shared_links() {
  dpkg -L "$1" >"$WORK/listed"
  sed -nE '\#^/usr/local/cuda-[^/]+/targets/[^/]+/(lib|include)$#p' "$WORK/listed" | while read -r target; do
    top=${target%/targets/*}
    case $target in */lib) link=$top/lib64 ;; *) link=$top/include ;; esac
    [ ! -e "$link" ] || continue
    grep -qxF "$link" "$WORK/listed" || continue
    mkdir -p "$target"
    ln -sfn "${target#"$top"/}" "$link"
  done
}

damaged=
for name; do
  is_damaged "$name" || continue
  damaged="$damaged $name=$(installed_version "$name")"
  restore_shared_links "$name"
done
[ -n "$damaged" ] || exit 0
hold_cuda_link
update_index
# shellcheck disable=SC2086
apt_get --no-remove --reinstall install $damaged
