#!/bin/sh
# Part of an audit: apt's history, and the settings of unattended-upgrades.
# shellcheck disable=SC2034

apt_history=/var/log/apt/history.log
# A command line may hold a proxy's password, so its options' values and its addresses stay on the node.
# shellcheck disable=SC2016
apt_driver_change='
  /^Start-Date:/ { date = $0; command = user = "" }
  /^Commandline:/ { for (i = 1; i <= NF && i <= 12; i++) command = command (i > 1 ? " " : "") (i > 1 && $i ~ /[:@]/ ? "..." : $i) }
  /^Requested-By:/ { user = $0 }
  /^(Install|Upgrade|Downgrade):/ && match($0, /(libcuda1|libnvidia-(compute|ml)|nvidia-(driver|dkms|kernel))[^ ]* \([^)]*\)/) {
    entry = date "\n" command "\n" user "\n" $1 " " substr($0, RSTART, RLENGTH)
  }'

# Without the timer, or without systemd, cron starts it.
apt_runs_daily() {
  if [ -d /run/systemd/system ] && [ -e /lib/systemd/system/apt-daily-upgrade.timer ]; then
    timer_runs apt-daily-upgrade
  else
    [ -x /etc/cron.daily/apt-compat ] || [ -x /etc/cron.daily/apt ]
  fi
}

# apt-cache would say which archives carry the driver, but it takes seconds and may write its cache.
read_unattended() {
  settings=$(apt-config dump) || return
  settings=$(say "$settings" | grep -iE '^(APT::Periodic::(Enable|Unattended-Upgrade) |Unattended-Upgrade::(Allowed-Origins|Origins-Pattern|Package-))')
  say_lines setting "$settings"
  case $settings in *[Uu]pgrade\ \"[1-9a]*) ;; *) return 0 ;; esac
  # shellcheck disable=SC2016
  names=$(dpkg-query -W -f '${Status} ${Package}\n' '*nvidia*' 'libcuda1*' 'cuda-drivers*' | awk '$3 == "installed" { print $1, $4 }')
  say_lines selected "$names"
  [ -n "$names" ] || return 0
  grep -h '^VERSION_CODENAME=\|^DISTRIB_CODENAME=' /etc/os-release /etc/lsb-release | tag codename
  cd /var/lib/apt/lists || return
  for list in *_Packages *_Packages.*; do [ -r "$list" ] && say "list $list"; done
  # shellcheck disable=SC2062
  say "$names" | sed 's/.* /Package: /' | grep -HxFf - -- *_Packages | awk '!seen[$0]++ { print "carries " $0 }'
  grep -HE -m4 '^(Origin|Label|Suite|Codename):' -- *Release | tag release
  for list in /etc/apt/preferences /etc/apt/preferences.d/*; do
    case ${list##*/} in *[!A-Za-z0-9_.-]*) continue ;; *.pref) ;; *.*) continue ;; esac
    [ ! -f "$list" ] || set -- "$@" "$list"
  done
  awk 'FNR == 1 || !NF { print "preference -" } tolower($1) ~ /^(package|pin|pin-priority):/ { print "preference " $0 }' "$@" </dev/null
}

say_unattended() { out=$(read_unattended; say "exit=$?") && say_lines unattended "$out"; }

say_apt_updates() {
  [ -x /usr/bin/unattended-upgrade ] && apt_runs_daily || return 0
  watched 10 say_unattended
  say "health unattended"
}
