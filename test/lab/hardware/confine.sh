#!/bin/sh
# Runs a command with a clean environment, and without the powers that would reach the shared kernel:
# modules, reboot, mounts, device files, the clock and the network's set-up.
# It gets a session of its own, because `kill 0` and the terminal reach across PID namespaces.
keep=+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+setfcap
keep=$keep,+net_bind_service,+sys_chroot,+sys_ptrace,+audit_write
exec setsid -w setpriv --bounding-set "-all,$keep" --inh-caps -all \
  env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root "$@"
