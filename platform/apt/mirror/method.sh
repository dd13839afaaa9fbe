#!/bin/sh
# Takes the place of apt's network methods, so that the node's sources stay as they are. apt checks what it
# hands over as it checks any download. With GPUNODE_ONLY_TELL, packages are named to the controller and not sent.
set -u

acquire() {
  case ${GPUNODE_ONLY_TELL:+tell}:$uri in
    tell:*.deb) set -- ;;
    *) set -- "$file" ;;
  esac
  if ! reason=$(GPUNODE_URL=$uri "$GPUNODE_MIRROR/ask" - "${expected:--}" "$@" 2>&1 </dev/null); then
    printf '400 URI Failure\nURI: %s\nMessage: %s\n\n' "$uri" "$(printf '%s' "$reason" | tr '\n' ' ')"
    return
  fi
  size=$(stat -c %s "$file")
  printf '200 URI Start\nURI: %s\nSize: %s\n\n' "$uri" "$size"
  sums="SHA256-Hash: $(sum sha256sum)"
  # apt before 1.1 does not say which checksum it expects.
  [ -n "$expected" ] ||
    sums=$(printf '%s\n' "$sums" "SHA512-Hash: $(sum sha512sum)" "SHA1-Hash: $(sum sha1sum)" "MD5Sum-Hash: $(sum md5sum)")
  printf '201 URI Done\nURI: %s\nFilename: %s\nSize: %s\nChecksum-FileSize-Hash: %s\n%s\n\n' \
    "$uri" "$file" "$size" "$size" "$sums"
}

sum() { "$1" <"$file" | cut -d' ' -f1; }

printf '100 Capabilities\nVersion: 1.0\nSingle-Instance: true\nSend-URI-Encoded: true\n\n'
uri='' file='' expected=''
while IFS= read -r line; do
  case $line in
    'URI: '*) uri=${line#*: } ;;
    'Filename: '*) file=${line#*: } ;;
    'Expected-SHA256: '*) expected=${line#*: } ;;
    '')
      [ -z "$uri" ] || acquire
      uri='' file='' expected=''
      ;;
  esac
done
