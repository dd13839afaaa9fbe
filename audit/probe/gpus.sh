#!/bin/sh
# Part of an audit: each GPU's state on the PCI bus, and Fabric Manager's version.
# shellcheck disable=SC2154

# A GPU that has fallen off the bus reads as all ones, which lspci shows as `rev ff`.
for place in $cards; do
  at "$place/config"
  printf 'config %s' "${place##*/}"
  od -An -N2 -tx1 "$place/config" || echo
done
if has nv-fabricmanager; then
  at nv-fabricmanager
  say_lines fabric-manager "$(within 5 nv-fabricmanager --version </dev/null)"
fi
