#!/bin/sh
# Runs as root on a lab node, and gives it the logins that ssh.test.ts tries.
set -eu

add_user() {
  useradd --create-home --shell "${2:-/bin/bash}" "$1"
  install -D -o "$1" -m 600 /home/admin/.ssh/authorized_keys "/home/$1/.ssh/authorized_keys"
  echo "$1 ALL=(ALL) ${3:-}ALL" >>/etc/sudoers.d/ssh-test
}

extra_sshd() {
  port=$1
  shift
  /usr/sbin/sshd -p "$port" -E /var/log/sshd.log -o "PidFile=/run/sshd-$port.pid" "$@"
}

add_user typist
echo "typist:it's \$ecret" | chpasswd
echo "alice:alice-password" | chpasswd
# The pause after a wrong password only slows the tests.
sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth
[ "$1" = all ] || exit 0

apt-get update -qq
apt-get install -qq -y --no-install-recommends tcsh zsh fish >/dev/null
for shell in bash tcsh zsh fish; do add_user "$shell" "/usr/bin/$shell" NOPASSWD:; done
mkdir -p /home/fish/.config/fish
chown -R fish /home/fish
for rc in bash/.bashrc tcsh/.tcshrc zsh/.zshenv fish/.config/fish/config.fish; do
  echo "sh -c 'echo welcome; printf noise; printf clatter >&2'" >"/home/$rc"
done
echo 'export FROM_RC=yes' >>/home/bash/.bashrc
add_user console /bin/bash NOPASSWD:
echo 'Defaults:console requiretty' >>/etc/sudoers.d/ssh-test
add_user barred /usr/sbin/nologin
add_user expired
echo expired:old-password | chpasswd
chage -d 0 expired
install -D -m 600 /home/admin/.ssh/authorized_keys /root/.ssh/authorized_keys

echo 'Authorised use only' >/etc/banner
for type in rsa ecdsa; do ssh-keygen -q -t "$type" -N '' -C '' -f "/etc/ssh/extra_$type"; done
extra_sshd 2201 -o PasswordAuthentication=no -o KbdInteractiveAuthentication=yes -o LogLevel=VERBOSE
extra_sshd 2202 -h /etc/ssh/extra_rsa -h /etc/ssh/extra_ecdsa
extra_sshd 2203 -o Banner=/etc/banner -o MaxSessions=2 -o RekeyLimit=16M
extra_sshd 2204 -o AuthenticationMethods=publickey,password
