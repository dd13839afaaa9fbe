#!/bin/sh
# Finds the unmanaged pins that beat gpunode's. The probe and the plan's dry run share it.

# Whether apt reads this file, and it is not gpunode's.
is_unmanaged_pin_file() {
  case ${1##*/} in 00-gpunode.pref | zz-gpunode-repository.pref | *[!A-Za-z0-9_.:-]*) return 1 ;; *.pref) ;; *.*) return 1 ;; esac
  [ -f "$1" ] && [ -r "$1" ]
}

# pins_naming rivals|all "NAME...": prints "NAME FILE" for each unmanaged stanza that may apply to a package.
# apt takes the first stanza that names a version, so a rival is read before ours, or has our priority or more.
# It may print too many, so the caller then asks apt.
pins_naming() {
  pins_which=$1 pins_names=$2
  set --
  for pins_file in /etc/apt/preferences /etc/apt/preferences.d/*; do
    ! is_unmanaged_pin_file "$pins_file" || set -- "$@" "$pins_file"
  done
  [ $# -gt 0 ] || return 0
  PIN_NAMES=$pins_names awk -v which="$pins_which" '
    function is_named(name, pattern) {
      if (pattern ~ /^src:|\[/) return 1
      if (pattern ~ /^\//) return is_like(name, pattern)
      sub(/:.*/, "", pattern); gsub(/[^a-z0-9*?-]/, ".", pattern); gsub(/\*/, ".*", pattern); gsub(/\?/, ".", pattern)
      return name ~ ("^" pattern "$")
    }
    # An expression that this awk cannot compile would end it, so only a plain one is tried.
    function is_like(name, pattern) { return pattern !~ /^\/\^?[a-z0-9-]+\/$/ || name ~ substr(pattern, 2, length(pattern) - 2) }
    function end_stanza(   count, patterns, priority, matters, i, j) {
      count = split(tolower(field["package"]), patterns, " "); priority = field["pin-priority"] + 0
      if (count == 1 && patterns[1] == "*") matters = priority > 1000 || which == "all" && (priority < 0 || priority >= 990)
      else matters = priority > 1000 || which == "all" || file < "/etc/apt/preferences.d/00-gpunode.pref"
      if (matters) for (i = 1; i <= total; i++) for (j = 1; j <= count; j++)
        if (is_named(names[i], patterns[j]) && !said[names[i], file]++) print names[i], file
      split("", field)
    }
    BEGIN { total = split(ENVIRON["PIN_NAMES"], names, " ") }
    { sub(/\r$/, "") }
    FNR == 1 || $0 == "" { end_stanza(); file = FILENAME }
    /^[ \t]/ { field[key] = field[key] $0; next }
    match($0, /^[A-Za-z-]+[ \t]*:/) { key = tolower(substr($0, 1, RLENGTH)); sub(/[ \t]*:/, "", key); field[key] = substr($0, RLENGTH + 1) }
    END { end_stanza() }' "$@"
}

# beaten_pins "NAME=VERSION..." RIVALS: reads `apt-cache policy`. Prints "NAME CANDIDATE PRIORITY FILE[,FILE...]" for
# each package that apt would move now, or as soon as a newer version comes.
beaten_pins() {
  PIN_VERSIONS=$1 PIN_RIVALS=$2 awk '
    BEGIN {
      for (i = split(ENVIRON["PIN_VERSIONS"], words, " "); i > 0; i--) { split(words[i], pair, "="); wanted[pair[1]] = pair[2] "" }
      count = split(ENVIRON["PIN_RIVALS"], words, " ")
      for (i = 1; i < count; i += 2) files[words[i]] = files[words[i]] "," words[i + 1]
    }
    /^[^ ]/ { name = $1; sub(/:.*/, "", name) }
    $1 == "Candidate:" { candidate = $2 "" }
    /^ (\*\*\*|   ) [^ ]/ && (name in files) && $(NF - 1) == wanted[name] && (candidate != wanted[name] || $NF < 1000) {
      print name, candidate, $NF, substr(files[name], 2)
    }'
}
