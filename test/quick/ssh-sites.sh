#!/bin/sh
# Runs as root on a lab node, and gives it the logins that ssh-sites.test.ts tries.
# Arguments: the user authority's public key, and the node's host certificate.
set -eu

echo "$1" >/etc/ssh/users.pub
echo "$2" >/etc/ssh/host-cert.pub
useradd --create-home --shell /bin/bash typist
echo typist:login-password | chpasswd
# sudo wants root's password, so that the two differ.
echo root:sudo-password | chpasswd
printf 'Defaults:typist rootpw\ntypist ALL=(ALL) ALL\n' >/etc/sudoers.d/typist

# Only certificates open this one.
/usr/sbin/sshd -p 2200 -E /var/log/sshd.log -o PidFile=/run/sshd-2200.pid -o AuthorizedKeysFile=none \
  -o PasswordAuthentication=no -o TrustedUserCAKeys=/etc/ssh/users.pub -o HostCertificate=/etc/ssh/host-cert.pub

# This one asks what /etc/question says, keeps each answer, and takes 123456.
cat >/root/code.c <<'C'
#include <stdio.h>
#include <string.h>
int pam_prompt(void *pam, int style, char **answer, const char *format, ...);
int pam_sm_setcred(void) { return 0; }
int pam_sm_authenticate(void *pam) {
  char question[200] = "", *answer = NULL;
  fgets(question, sizeof question, fopen("/etc/question", "r"));
  if (pam_prompt(pam, 1, &answer, "%s", question) != 0) return 7;
  FILE *answers = fopen("/var/log/answers", "a");
  fprintf(answers, "%s\n", answer);
  fclose(answers);
  return strcmp(answer, "123456") == 0 ? 0 : 7;
}
C
cc -shared -fPIC -o /usr/local/lib/pam_code.so /root/code.c
printf 'auth required /usr/local/lib/pam_code.so\naccount required pam_permit.so\nsession required pam_permit.so\n' \
  >/etc/pam.d/sshd-code
# sshd takes the name of its PAM service from its own.
ln -s sshd /usr/sbin/sshd-code
/usr/sbin/sshd-code -p 2201 -E /var/log/sshd.log -o PidFile=/run/sshd-2201.pid -o KbdInteractiveAuthentication=yes \
  -o AuthenticationMethods=publickey,keyboard-interactive
