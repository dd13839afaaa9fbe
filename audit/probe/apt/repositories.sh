#!/bin/sh
# Part of an audit: apt's entries for repositories, and the keys that apt checks them with.
# shellcheck disable=SC2016
reader read_deb_line '
  function read_deb_line(place,   keys, options) {
    sub(/[ \t]#.*/, "")
    if ($1 != "deb") return
    if (match($0, /^[ \t]*deb[ \t]+\[[^]]*\]/)) {
      options = substr($0, 1, RLENGTH - 1); $0 = "deb " substr($0, RLENGTH + 1)
      if (options ~ /trusted=yes/) keys = "trusted"
      if (match(options, /signed-by=[^ \t]*/)) keys = substr(options, RSTART + 10, RLENGTH - 10)
    }
    say_repository(place, $2, $3 $4 $5 $6, keys)
  }
  function say_deb_paragraph(field,    uris, suites, i, j, u, s) {
    if ((field["types"] " ") !~ /deb[ \t]/ || tolower(field["enabled"]) ~ /no|false/) return
    u = split(field["uris"], uris, " "); s = split(field["suites"], suites, " ")
    if (field["signed-by"] ~ /BEGIN PGP/) field["signed-by"] = "inline"
    if (field["trusted"] ~ /yes/ && field["signed-by"] == "") field["signed-by"] = "trusted"
    gsub(/[ \t]/, "", field["components"])
    for (i = 1; i <= u; i++) for (j = 1; j <= s; j++) say_repository(field[":"], uris[i], suites[j] field["components"], field["signed-by"])
  }'

# send_keys "keys KEY,...": if no key is named, apt uses its global keys.
send_keys() {
  case $1 in 'keys '*) keys=${1#* } ;; *) return ;; esac
  [ -n "$keys" ] || for place in /etc/apt/trusted.gpg /etc/apt/trusted.gpg.d/*.gpg /etc/apt/trusted.gpg.d/*.asc; do
    case $place in */debian-archive-* | */ubuntu-keyring-*) ;; *) send_keyring "$place" ;; esac
  done
  while [ -n "$keys" ]; do
    case $keys in /*) send_keyring "${keys%%,*}" ;; esac
    case $keys in *,*) keys=${keys#*,} ;; *) keys= ;; esac
  done
}

queue_repositories /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources
if [ -e /usr/share/apt/default-sequoia.config ] && has sqv && [ ! -e /etc/crypto-policies/back-ends/apt-sequoia.config ] &&
  [ ! -e /etc/crypto-policies/back-ends/sequoia.config ]; then
  say "health sqv"
fi
