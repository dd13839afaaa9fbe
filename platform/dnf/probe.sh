#!/bin/sh
# Part of an audit: rpm's packages. `up` installs with apt alone, so its probe leaves them out.
# shellcheck disable=SC2154

# read_rpm ARGUMENT...: even a query writes to the database if it may, and one that is killed leaves it locked.
# So root asks as nobody.
read_rpm() {
  set -- rpm --dbpath "$rpm_database" --nodigest --nosignature "$@"
  if [ -w "$rpm_database" ]; then HOME=/ chroot --userspec=65534:65534 / "$@"; else "$@"; fi
}

say_rpm_owner() { read_rpm -qf "$1" >/dev/null || say "unpackaged $1"; }

ask_rpm() {
  listed=$(read_rpm -qa --qf '%{NAME} %{ARCH} %{VERSION}-%{RELEASE}\n') && [ -n "$listed" ] || return 1
  each_line "$libcuda" say_rpm_owner
  say "$listed" | awk -v libraries="$library_prefixes" '
    $2 !~ /^i.86$/ && ($1 ~ libraries || $1 ~ /cuda|nvidia|^libcu[a-z]+-|^libnv|^libnpp|nsight|openblas|^(dkms|gcc-c\+\+)$/) {
      print "package " $1, $3
    }'
}

if [ -z "$package_manager" ] && has rpm; then
  at "rpm's packages"
  # rpm would create a database that is not there.
  for file in /var/lib/rpm/rpmdb.sqlite /var/lib/rpm/Packages /var/lib/rpm/Packages.db \
    /usr/lib/sysimage/rpm/rpmdb.sqlite /usr/lib/sysimage/rpm/Packages.db; do
    [ -s $file ] || continue
    package_manager=rpm rpm_database=${file%/*}
    say "package-manager rpm"
    watched 20 ask_rpm || say "packages-unread yes"
    break
  done
fi
