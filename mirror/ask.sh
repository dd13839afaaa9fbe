#!/bin/sh
# ask.sh URL SHA256|- [FILE]: gets a file from the controller's mirror, through relay.sh. With no
# FILE, it only tells the controller that the file will be needed, and fails. It prints why it failed.
# A URL may hold a password, so - stands for $GPUNODE_URL. With GPUNODE_ONLY_TELL=optional, the file may be absent.
set -eu
post=$GPUNODE_MIRROR/post
id=$$-$(date +%s%N)
url=$1
[ "$url" != - ] || url=$GPUNODE_URL
verb=${GPUNODE_ONLY_TELL:-need}
[ $# -lt 3 ] || verb='get'

polls=0 silent=0 before=''
until [ -f "$post/$id" ]; do
  if [ -f "$post/$id.no" ]; then
    cat "$post/$id.no"
    rm "$post/$id.no"
    exit 1
  fi
  if [ -f "$post/gone" ]; then
    # A full disk leaves it empty.
    grep . "$post/gone" || echo "The mirror cannot be served. Is the disk that holds $GPUNODE_MIRROR full?"
    exit 1
  fi
  # The request is repeated, since a lost connection drops it. A pipe opened with <> does not wait for a reader.
  if [ $((polls % 20)) = 0 ] && [ -p "$post/asks" ]; then printf '%s\n' "$verb $id $2 $url" 1<>"$post/asks"; fi
  polls=$((polls + 1))
  if [ "$polls" -lt 20 ]; then sleep 0.01; else sleep 0.1; fi
  [ $((polls % 20)) = 0 ] || continue
  now=$(cat "$post/beat" 2>/dev/null && find "$post" -type f -printf "%s ") || true
  if [ "$now" = "$before" ]; then silent=$((silent + 2)); else silent=0 before=$now; fi
  [ "$silent" -lt 300 ] || echo "The controller that served the mirror has gone. Run gpunode again." >"$post/gone"
done
mv -f "$post/$id" "$3"
