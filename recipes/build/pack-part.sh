#!/bin/sh
# pack-part.sh KEY: packs a build for other nodes, unless it was made for this processor alone.
. ../generation/scripts/generation.sh
. ../../platform/linux/files/store.sh

packed=$STORE/$1.tar.gz
prepare_store
rm -f "$packed"
[ ! -e "$PARTS/$1/.for-this-processor" ] || exit 0
tar -c -I 'gzip -1' -f "$packed.new~" -C "$PARTS/$1" .
mv "$packed.new~" "$packed"
