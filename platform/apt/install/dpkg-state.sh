#!/bin/sh
# What dpkg has left unfinished, and whether that is gpunode's own work or someone else's.
. ./options.sh
. ../../linux/jobs/step.sh

# packages_in_state PATTERN: the names, sorted, of those whose dpkg state matches.
packages_in_state() {
  dpkg-query -W -f '${Status} ${Package}\n' | awk -v state="^($1)$" '$3 ~ state { print $4 }' | sort -u
}

# The packages of a transaction of ours that has not ended: the new ones, then those that it upgrades.
transaction_packages() {
  ! recorded apt-running || cat "$STATE/last-transaction" "$STATE/records/apt-running" 2>/dev/null | cut -d: -f1
}

# in_transaction [-v]: passes the names that are in it, or with -v the others.
in_transaction() { grep "$@" -xF -e "$(transaction_packages)" || true; }

# unfinished_packages [-v]: ours, or with -v the others. A pending trigger stops nothing.
unfinished_packages() { packages_in_state 'half-.*|unpacked' | in_transaction "$@"; }

has_journal() {
  for journal in /var/lib/dpkg/updates/[0-9]*; do [ ! -e "$journal" ] || return 0; done
  return 1
}

is_cut_off() { recorded apt-running && { has_journal || [ -n "$(unfinished_packages)" ]; }; }

is_dpkg_running() { find /proc/[0-9]*/fd -lname '/var/lib/dpkg/lock*' 2>/dev/null | grep -q .; }

# is_account passwd|group NAME. dpkg writes a number after a #.
is_account() { case $2 in '#'*) ;; *) getent "$1" "$2" >/dev/null ;; esac }

# Prints why apt would fail, or would finish someone else's work along with ours.
dpkg_problems() {
  theirs=$(unfinished_packages -v | tr '\n' ' ')
  if [ -n "$theirs" ]; then
    echo "dpkg has not finished with these packages, which are not gpunode's: ${theirs% }."
    echo "Run \`sudo dpkg --configure -a\` on the node and repair what it reports, or remove them."
  elif has_journal && ! recorded apt-running; then
    echo "dpkg was interrupted, and not in a run of gpunode's: /var/lib/dpkg/updates holds its journal."
    echo "Run \`sudo dpkg --configure -a\` on the node."
  elif [ -f /var/lib/dpkg/statoverride ]; then
    while read -r user group _ file; do
      is_account passwd "$user" && is_account group "$group" && continue
      echo "dpkg installs nothing while /var/lib/dpkg/statoverride gives $file to $user:$group, who does not exist."
      echo "Run \`sudo dpkg-statoverride --remove $file\` on the node."
    done </var/lib/dpkg/statoverride
  fi
}

# While another program installs, all of that is normal. The job waits for it, and checks again.
require_sound_dpkg() {
  [ -n "$(dpkg_problems)" ] && ! is_dpkg_running || return 0
  # That program may have ended just now.
  problems=$(dpkg_problems)
  [ -z "$problems" ] || die "$problems"
}

# Prints apt's errors if it cannot read its settings or its list of sources. It uses no network.
source_errors() { fixed_apt_get -o Debug::NoLocking=true --print-uris update 2>&1 </dev/null | grep '^E:' || true; }
