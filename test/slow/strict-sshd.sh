#!/bin/sh
# Runs as root on a lab node, and hardens it as strict-sshd.test.ts expects.
set -eu

echo 'alice ALL=(ALL) ALL' >/etc/sudoers.d/alice
echo alice:alice-password | chpasswd
mkdir -p /run/faillock
cat >/etc/pam.d/common-auth <<'PAM'
auth requisite pam_faillock.so preauth deny=3
auth [success=1 default=bad] pam_unix.so nodelay
auth [default=die] pam_faillock.so authfail deny=3 nodelay
auth sufficient pam_faillock.so authsucc deny=3
auth required pam_deny.so
PAM
/usr/sbin/sshd -p 2201 -o PidFile=/run/sshd-2201.pid -o MaxSessions=1
/usr/sbin/sshd -p 2200 -o PidFile=/run/sshd-2200.pid -o MaxSessions=0
