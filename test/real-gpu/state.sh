#!/bin/sh
# What `destroy` must leave as it was.
dpkg-query -W -f '${Package} ${Version} ${Status}\n'
apt-mark showauto
dpkg-divert --list | sort
update-alternatives --get-selections | sort
ldconfig -p
find /etc /opt /usr/local /usr/lib/pkgconfig /var/lib/gpunode -xdev -path '/opt/*/*/*' -prune -o \
  ! -name '*-' ! -name .pwd.lock -printf '%p %y %m %u %l\n' 2>/dev/null | sort
# useradd and userdel leave their backups, whose names end in a dash.
find /etc -xdev -type f ! -name '*-' ! -name .pwd.lock ! -name ld.so.cache -exec cksum {} + | sort -k 3
su -l -c 'env | sort'
