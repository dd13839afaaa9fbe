#!/bin/sh
# unneeded LIST_FILE: those of its packages that are not on hold, and on which no other package depends,
# however indirectly. Sorted.
unneeded() {
  dpkg-query -W -f '${Status}\t${Package}\t${Provides}\t${Depends}, ${Pre-Depends}\n' |
    awk -F'\t' -v list="$1" '
      function plain(text) { gsub(/\([^)]*\)|:[a-z0-9]+| /, "", text); return text }
      BEGIN { while ((getline name < list) > 0) going[name] = 1 }
      $1 ~ /^hold / { delete going[$2] }
      $1 !~ /(not-installed|config-files)$/ {
        needs[$2] = plain($4)
        n = split($2 "," plain($3), names, ",")
        for (i = 1; i <= n; i++) givers[names[i]] = givers[names[i]] " " $2
      }
      END {
        do {
          moved = 0
          for (package in needs) if (!(package in going)) {
            n = split(needs[package], groups, ",")
            for (i = 1; i <= n; i++) {
              if (groups[i] == "") continue
              met = 0; spare = ""
              m = split(groups[i], choices, "|")
              for (j = 1; j <= m; j++) {
                k = split(givers[choices[j]], from, " ")
                for (l = 1; l <= k; l++) if (from[l] in going) { if (spare == "") spare = from[l] } else met = 1
              }
              if (!met && spare != "") { delete going[spare]; moved = 1 }
            }
          }
        } while (moved)
        for (name in going) print name
      }' | sort
}
