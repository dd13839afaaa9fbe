#!/bin/sh
# Part of an audit: each entry for a repository of NVIDIA's, and the keys that apt would check it with.
# An address may hold a password or a token, so these lines have only its host and NVIDIA's own part of its path.

# Prints: repository PLACE SAME HOST PATH KEYS. Entries that apt takes for one repository have an equal SAME.
# The script is told which keys to send.
# shellcheck disable=SC2016
reader repositories '
  function say_repository(place, uri, suite, keys,    host, path) {
    sub(/^[a-z+]*:\/*/, "", uri); sub(/.*@/, "", uri); sub(/[?].*/, "", uri); sub(/\/+$/, "", uri)
    host = uri; sub(/[\/:].*/, "", host)
    if (match(uri, /(cuda|machine-learning)\/repos\/[^\/]+\/[^\/]+$/)) path = substr(uri, RSTART)
    else if (host ~ /nvidia/ || uri ~ /^var\/cud/) path = "..."
    else return
    sub(/^\.\//, "/", suite)
    if (!((uri, suite) in repository_ids)) repository_ids[uri, suite] = ++repository_count
    gsub(/[ \t,]+/, ",", keys); gsub(/^,|,$/, "", keys)
    gsub(/[ \t]/, "?", place)
    print "repository", place, repository_ids[uri, suite], host, path, keys
    if (path ~ /^cuda/) print "keys " keys > "/dev/stderr"
  }
  function end_paragraph(field,    uris, suites, i, j, u, s) {
    if (field["baseurl"] != "" && field["enabled"] !~ /^ *(0|[Ff]alse|no)/) {
      split(field["baseurl"], uris, " ")
      say_repository(field[":"], uris[1], "rpm", tolower(field["gpgkey"]) ~ /7fa2af80/ && tolower(field["gpgkey"]) !~ /d42d0685/ ? "rpm-7fa2af80" : "rpm")
    } else if ((field["types"] " ") ~ /deb[ \t]/ && tolower(field["enabled"]) !~ /no|false/) {
      u = split(field["uris"], uris, " "); s = split(field["suites"], suites, " ")
      if (field["signed-by"] ~ /BEGIN PGP/) field["signed-by"] = "inline"
      if (field["trusted"] ~ /yes/ && field["signed-by"] == "") field["signed-by"] = "trusted"
      gsub(/[ \t]/, "", field["components"])
      for (i = 1; i <= u; i++) for (j = 1; j <= s; j++) say_repository(field[":"], uris[i], suites[j] field["components"], field["signed-by"])
    }
    split("", field)
  }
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
  # The field ":" is the place where a paragraph starts.
  function repositories(file, b,   number, field, name) {
    split("", field)
    while ((getline < file) > 0) {
      number++
      sub(/\r$/, "")
      if (/^[ \t]*#/) continue
      if (file ~ /\.list$/) read_deb_line(file ":" number)
      else if (file ~ /\.repo$/ ? /^\[/ : !NF) end_paragraph(field)
      else if (/^[ \t]/) field[name] = field[name] " " $0
      else if (match($0, /[:=]/)) {
        name = tolower(substr($0, 1, RSTART - 1)); sub(/[ \t]+$/, "", name)
        field[name] = substr($0, RSTART + 1)
        if (!(":" in field)) field[":"] = file ":" number
      }
    }
    close(file)
    end_paragraph(field)
  }'

# send_keys "keys KEY,...": with none named, apt takes its global ones.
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

at "the package sources"
queue at "the package sources"
for place in /etc/apt/sources.list /etc/apt/sources.list.d/*.list /etc/apt/sources.list.d/*.sources /etc/yum.repos.d/*.repo; do
  [ -f "$place" ] || continue
  if [ -r "$place" ]; then queue repositories "$place"; else say "closed-sources $place"; fi
done
if [ -e /usr/share/apt/default-sequoia.config ] && has sqv && [ ! -e /etc/crypto-policies/back-ends/apt-sequoia.config ] &&
  [ ! -e /etc/crypto-policies/back-ends/sequoia.config ]; then
  say "health sqv"
fi
