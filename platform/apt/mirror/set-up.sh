#!/bin/sh
# Makes apt download through the mirror's relay.
. ../../linux/jobs/step.sh

is_mirror_set_up() { [ -f "$1/apt.conf" ]; }

# set_up_mirror FOLDER METHOD_SCRIPT
set_up_mirror() {
  mkdir -p "$1/methods" "$1/lists/partial"
  printf '%s' "$2" | write_file "$1/method"
  chmod 755 "$1/method"
  # apt keeps its own methods, except those that use the network. A method from another package is assumed to use it.
  own=$(dpkg -L apt)
  for method in /usr/lib/apt/methods/* http https; do
    name=${method##*/} target=../method
    case $name in
      http | https | ftp | rsh | ssh) ;;
      # Since 1.6 it picks a URL and hands it back to apt. Before, it downloaded by itself.
      mirror) [ ! -e "$method+file" ] || target=$method ;;
      *) if printf '%s\n' "$own" | grep -qxF "$method"; then target=$method; fi ;;
    esac
    [ "$(readlink "$1/methods/$name")" = "$target" ] || ln -sfn "$target" "$1/methods/$name"
  done
  # A mirror is a snapshot, so its Release files outlive their Valid-Until. Hooks may use the network.
  write_file "$1/apt.conf" <<END
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::Bin::Methods "$1/methods";
Dir::State::Lists "$1/lists";
Dir::Cache::pkgcache "$1/pkgcache.bin";
Dir::Cache::srcpkgcache "$1/srcpkgcache.bin";
Acquire::Check-Valid-Until "false";
Acquire::By-Hash "no";
Acquire::PDiffs "false";
Acquire::Languages "none";
END
  for target in deb-src::Sources deb::CNF deb::Contents-deb deb::Contents-udeb deb::Contents-deb-legacy deb::DEP-11 \
    deb::DEP-11-icons-small deb::DEP-11-icons deb::DEP-11-icons-hidpi deb::DEP-11-icons-large; do
    printf 'Acquire::IndexTargets::%s::DefaultEnabled "false";\n' "$target"
  done >>"$1/apt.conf"
}

source_urls() {
  sources=$(cat /etc/apt/sources.list /etc/apt/sources.list.d/* 2>/dev/null | grep -v '^ *#') || true
  {
    printf '%s\n' "$sources"
    printf '%s\n' "$sources" | sed -n 's/.*mirror+file:\([^ ]*\).*/\1/p' | xargs -r cat 2>/dev/null || true
  } | grep -oE 'https?://[^[:space:]]+' | sort -u
}
