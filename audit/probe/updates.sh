#!/bin/sh
# Part of an audit: what changed the driver last, and what may change it with nobody watching.
# shellcheck disable=SC2154

# A command line may hold a proxy's password, so its options' values and its addresses stay on the node.
# shellcheck disable=SC2016
last_driver_change='
  /^Start-Date:/ { date = $0; command = user = "" }
  /^Commandline:/ { for (i = 1; i <= NF && i <= 12; i++) command = command (i > 1 ? " " : "") (i > 1 && $i ~ /[:@]/ ? "..." : $i) }
  /^Requested-By:/ { user = $0 }
  /^(Install|Upgrade|Downgrade):/ && match($0, /(libcuda1|libnvidia-(compute|ml)|nvidia-(driver|dkms|kernel))[^ ]* \([^)]*\)/) {
    entry = date "\n" command "\n" user "\n" $1 " " substr($0, RSTART, RLENGTH)
  }
  / (Upgrade|Downgrade|Installed|Updated): [0-9:]*(kmod-nvidia|nvidia-driver|xorg-x11-drv-nvidia)/ { entry = substr($0, 1, 300) }
  END { print entry }'

at "the package history"
word=
read -r word </sys/module/nvidia/version
case $smi:$libcuda in
  ok:*".so.$word$nl"*) ;;
  *)
    [ -z "$word" ] || say_lines driver-change "$(
      { gzip -dc /var/log/apt/history.log.1.gz || true; cat /var/log/apt/history.log /var/log/yum.log /var/log/dnf.rpm.log; } |
        awk "$last_driver_change"
    )"
    ;;
esac

# timer_runs NAME
timer_runs() {
  [ -L "/etc/systemd/system/timers.target.wants/$1.timer" ] &&
    [ ! -c "/etc/systemd/system/$1.timer" ] && [ ! -c "/etc/systemd/system/$1.service" ]
}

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

at "the automatic updates"
if [ -x /usr/bin/unattended-upgrade ] && apt_runs_daily; then
  watched 10 say_unattended
  say "health unattended"
fi
for word in dnf-automatic-install dnf-automatic dnf5-automatic; do
  timer_runs $word || continue
  say "dnf-timer $word"
  grep -hE '^[[:space:]]*(apply_updates|upgrade_type|exclude|excludepkgs)[[:space:]]*=' /etc/dnf/automatic.conf /etc/dnf/dnf.conf \
    /etc/yum.repos.d/*cuda*.repo /etc/yum.repos.d/*nvidia*.repo | tag dnf-setting
  grep -hE '^[^#]*(nvidia|cuda)' /etc/dnf/plugins/versionlock.list /etc/dnf/versionlock.toml | tag dnf-lock
  break
done
