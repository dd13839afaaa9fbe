#!/bin/sh
# relay.sh job|plan STAMP ASK_SCRIPT METHOD_SCRIPT
# The node's end of a mirror. It prints what ask.sh asks for, and files what the controller sends back on
# standard input: "file ID SIZE" and the bytes, "no ID REASON", or "beat". It ends with that input.
. ../platform/linux/jobs/step.sh

folder='' reader='' temporary=''
finish() {
  if [ -n "$reader" ]; then
    kill "$reader" || true
  elif [ -d "$folder/post" ]; then
    # It never served, so a job's downloads need not wait for it.
    touch "$folder/post/gone" || true
  fi
  [ -z "$temporary" ] || rm -rf "$temporary"
}
trap finish EXIT
trap 'exit 1' HUP INT TERM PIPE
if [ "$1" = job ]; then
  # Always the same, so that a job that outlives its connection is served by the next one.
  folder=$STATE/mirror
  # With no such file apt does not run at all, even to undo a change.
  [ -f "$folder/apt.conf" ] || has_mebibytes "$STATE" 8 || rm -f "$RESERVE"
else
  for parent in /var/tmp /tmp "${XDG_RUNTIME_DIR:-/dev/shm}" "$HOME"; do
    temporary=$(mktemp -d "$parent/gpunode.XXXXXX" 2>/dev/null) || continue
    # The test fails on a mount with noexec.
    if : >"$temporary/ask" && chmod 755 "$temporary" "$temporary/ask" && [ -x "$temporary/ask" ]; then
      folder=$temporary
      break
    fi
    rm -rf "$temporary"
  done
  [ -n "$folder" ] || die "apt reads a mirror through a script, and /var/tmp, /tmp and the login's home allow none to run."
fi

mkdir -p "$folder/methods" "$folder/lists/partial"
install -d -m 700 "$folder/post"
rm -f "$folder"/post/*
mkfifo "$folder/post/asks"
echo "$2" >"$folder/stamp"
printf '%s' "$3" | write_file "$folder/ask"
printf '%s' "$4" | write_file "$folder/method"
chmod 755 "$folder/ask" "$folder/method"
# apt's own methods stay, but for those that use the network. One from another package is a transport.
own=$(dpkg -L apt)
for method in /usr/lib/apt/methods/* http https; do
  name=${method##*/} target=../method
  case $name in
    http | https | ftp | rsh | ssh) ;;
    # Since 1.6 it picks a URL and hands it back to apt. Before, it downloaded by itself.
    mirror) [ ! -e "$method+file" ] || target=$method ;;
    *) if printf '%s\n' "$own" | grep -qxF "$method"; then target=$method; fi ;;
  esac
  [ "$(readlink "$folder/methods/$name")" = "$target" ] || ln -sfn "$target" "$folder/methods/$name"
done
# A mirror is a snapshot, so its Release files outlive their Valid-Until. Hooks may use the network.
write_file "$folder/apt.conf" <<END
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Dir::Bin::Methods "$folder/methods";
Dir::State::Lists "$folder/lists";
Dir::Cache::pkgcache "$folder/pkgcache.bin";
Dir::Cache::srcpkgcache "$folder/srcpkgcache.bin";
Acquire::Check-Valid-Until "false";
Acquire::By-Hash "no";
Acquire::PDiffs "false";
Acquire::Languages "none";
END
for target in deb-src::Sources deb::CNF deb::Contents-deb deb::Contents-udeb deb::Contents-deb-legacy deb::DEP-11 \
  deb::DEP-11-icons-small deb::DEP-11-icons deb::DEP-11-icons-hidpi deb::DEP-11-icons-large; do
  printf 'Acquire::IndexTargets::%s::DefaultEnabled "false";\n' "$target"
done >>"$folder/apt.conf"

sources=$(cat /etc/apt/sources.list /etc/apt/sources.list.d/* 2>/dev/null | grep -v '^ *#') || true
{
  printf '%s\n' "$sources"
  printf '%s\n' "$sources" | sed -n 's/.*mirror+file:\([^ ]*\).*/\1/p' | xargs -r cat 2>/dev/null || true
} | grep -oE 'https?://[^[:space:]]+' | sort -u | sed 's/^/source /'
exec 4<>"$folder/post/asks"
echo "ready $folder"
cat <&4 &
reader=$!

beats=0
while read -r kind id rest; do
  file=$folder/post/$id
  case $kind in
    beat) beats=$((beats + 1)) && echo "$$ $beats" >"$folder/post/beat" ;;
    no) printf '%s\n' "$rest" >"$file.$$" && mv "$file.$$" "$file.no" ;;
    file)
      if ! head -c "$rest" >"$file.$$"; then
        rm -f "$file.$$"
        echo "The disk that holds $folder is full." >"$folder/post/gone"
        exit 1
      fi
      [ "$(stat -c %s "$file.$$")" = "$rest" ] || exit 1
      mv "$file.$$" "$file"
      ;;
  esac
done
