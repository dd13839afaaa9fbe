#!/bin/sh
# Usage: run.sh COMMAND...
# Runs tests. They run the product's scripts, some of them on this machine, so as root they run contained, with the
# system's folders read-only. Where root cannot make namespaces they run as they are, and the lab says why it cannot.
set -eu
here=$(cd "$(dirname "$0")" && pwd -P)

if [ "${1:-}" != --contained ]; then
  sh "$here/install-tools.sh"
  unshare --pid --fork --mount-proc true 2>/dev/null || exec "$@"
  exec sh "$here/lab/host/contain.sh" unshare --mount-proc sh "$0" --contained "$@"
fi
shift
for folder in /boot /etc /opt /usr /var/lib /proc/sys; do
  [ -d "$folder" ] || continue
  case ":$here/:${GPUNODE_LAB_CACHE:-}/:${TMPDIR:-}/:${HOME:-}/" in *":$folder/"*) continue ;; esac
  mount --rbind "$folder" "$folder"
  mount -o remount,bind,ro "$folder"
done
exec "$@"
