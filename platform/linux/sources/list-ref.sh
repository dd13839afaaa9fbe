#!/bin/sh
# list-ref.sh REF: prints what `git ls-remote` would for that ref of $GPUNODE_URL. It exits with 127 where git is missing.
. ./git-remote.sh

command -v git >/dev/null || exit 127
cd / || exit 1
is_http_remote || exec git ls-remote gpunode "$1" "$1^{}"
# Only the first protocol lets the helper list refs by itself. It prints a symbolic ref, such as HEAD, as "@TARGET NAME".
printf 'list\n\n' | git -c protocol.version=0 remote-http gpunode | awk -v ref="$1" '
  NF >= 2 { value[$2] = $1 }
  END {
    for (name in value) {
      plain = "/" name
      sub(/\^[{][}]$/, "", plain)
      if (substr(plain, length(plain) - length(ref)) != "/" ref) continue
      print (value[name] ~ /^@/ ? value[substr(value[name], 2)] : value[name]) "\t" name
    }
  }'
