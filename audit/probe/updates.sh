#!/bin/sh
# Part of an audit: what changed the driver last, and what may change it automatically.
# shellcheck disable=SC2154
. ./apt/updates.sh

# shellcheck disable=SC2016
last_driver_change=$apt_driver_change'
  / (Upgrade|Downgrade|Installed|Updated): [0-9:]*(kmod-nvidia|nvidia-driver|xorg-x11-drv-nvidia)/ { entry = substr($0, 1, 300) }
  END { print entry }'

at "the package history"
word=
read -r word </sys/module/nvidia/version
case $smi:$libcuda in
  ok:*".so.$word$nl"*) ;;
  *)
    [ -z "$word" ] || say_lines driver-change "$(
      { gzip -dc "$apt_history.1.gz" || true; cat "$apt_history" /var/log/yum.log /var/log/dnf.rpm.log; } |
        awk "$last_driver_change"
    )"
    ;;
esac

# timer_runs NAME
timer_runs() {
  [ -L "/etc/systemd/system/timers.target.wants/$1.timer" ] &&
    [ ! -c "/etc/systemd/system/$1.timer" ] && [ ! -c "/etc/systemd/system/$1.service" ]
}

at "the automatic updates"
say_apt_updates
for word in dnf-automatic-install dnf-automatic dnf5-automatic; do
  timer_runs $word || continue
  say "dnf-timer $word"
  grep -hE '^[[:space:]]*(apply_updates|upgrade_type|exclude|excludepkgs)[[:space:]]*=' /etc/dnf/automatic.conf /etc/dnf/dnf.conf \
    /etc/yum.repos.d/*cuda*.repo /etc/yum.repos.d/*nvidia*.repo | tag dnf-setting
  grep -hE '^[^#]*(nvidia|cuda)' /etc/dnf/plugins/versionlock.list /etc/dnf/versionlock.toml | tag dnf-lock
  break
done
