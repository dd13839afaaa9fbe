#!/bin/sh
# A package that has a better alternative takes its group's links the moment that it is installed.
. ../../linux/jobs/step.sh

# shellcheck disable=SC2034
ALTERNATIVES_STATE=/var/lib/dpkg/alternatives

alternative() { update-alternatives --query "$1" 2>/dev/null | sed -n "s/^$2: //p"; }

# hold_alternatives PATTERN: keeps each group whose name matches on its present choice, until it is released or gpunode is removed.
hold_alternatives() {
  for group in $(update-alternatives --get-selections 2>/dev/null | awk -v name="^($1)\$" '$1 ~ name && $2 == "auto" { print $1 }'); do
    value=$(alternative "$group" Value)
    [ -e "$value" ] || continue
    record "was-auto-$group"
    update-alternatives --set "$group" "$value"
  done
}

# release_alternatives PATTERN: gives back the automatic mode wherever that would choose the same.
release_alternatives() {
  for group in $(update-alternatives --get-selections 2>/dev/null | awk -v name="^($1)\$" '$1 ~ name { print $1 }'); do
    recorded "was-auto-$group" || continue
    [ "$(alternative "$group" Best)" = "$(alternative "$group" Value)" ] || continue
    update-alternatives --quiet --auto "$group"
    rm "$STATE/records/was-auto-$group"
  done
}
