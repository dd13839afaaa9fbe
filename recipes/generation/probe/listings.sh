#!/bin/sh
# Part of the probe: whether the files of each part are there, with the sizes that its listing has.
# A listing has a size and a path on each line. Its copy in .access has r or x in place of the size: what every user may do.
# shellcheck disable=SC2016
reader listing '
  function read_listed(file, folder,   line, status, space, path) {
    while ((status = (getline line < file)) > 0) {
      space = index(line, " "); path = substr(line, space + 1)
      listed[listing_count, ++listed_count[listing_count]] = substr(line, 1, space) (path ~ /^\// ? path : folder "/" path)
    }
    close(file)
    return status
  }
  function listing(file, folder) {
    listings[++listing_count] = file; listed_folder[listing_count] = folder
    if (read_listed(file, folder) < 0) is_unread[listing_count] = 1
    if (sub(/\/\.parts\//, "/.access/", file)) read_listed(file, folder)
  }'

reader judge_listings '
  function quoted(text,   pieces, count, i) {
    count = split(text, pieces, "\047")
    for (i = 2; i <= count; i++) pieces[1] = pieces[1] "\047\"\047\"\047" pieces[i]
    return "\047" pieces[1] "\047"
  }
  function read_sizes(paths, found,   command, line) {
    command = "exec stat -Lc \"%A %s %n\" --" paths
    while ((command | getline line) > 0) {
      found[path_in(line)] = 1
      if (line ~ /^.......r/) found["r " path_in(path_in(line))] = 1
      if (line ~ /^.......r.x/) found["x " path_in(path_in(line))] = 1
    }
    close(command)
  }
  function path_in(entry) { return substr(entry, index(entry, " ") + 1) }
  function judge_listings(a, b,   found, paths, i, j, bad, folder, file, is_asked, is_kept, is_named) {
    split("", found)
    for (i = 1; i <= listing_count; i++) for (j = 1; j <= listed_count[i]; j++) {
      # Most files are in both lists.
      file = path_in(listed[i, j])
      if (!is_asked[file]++) paths = paths " " quoted(file)
      # One argument holds 128 KiB at most.
      if (length(paths) > 50000) { read_sizes(paths, found); paths = "" }
    }
    if (paths != "") read_sizes(paths, found)
    for (i = 1; i <= listing_count; i++) {
      folder = listed_folder[i]; file = listings[i]; is_kept = file == folder ".listing"; bad = 0
      for (j = 1; j <= listed_count[i]; j++)
        if (!(listed[i, j] in found) && !is_named[i, path_in(listed[i, j])]++ && ++bad <= 3 && !is_kept)
          print "damaged-file", path_in(listed[i, j])
      if (i in is_unread) bad++
      sub(/.*\//, "", folder); sub(/.*\//, "", file)
      if (!is_kept) print "part", folder, file, (bad ? "damaged" : "whole")
      else if (!bad) print "kept", folder
    }
  }'

for file in /opt/gpunode/generations/*/.parts/*; do
  [ -f "$file" ] && queue listing "$file" "${file%/.parts/*}"
done
for file in /opt/gpunode/parts/*.listing; do
  [ -f "$file" ] && [ -d "${file%.listing}" ] && queue listing "$file" "${file%.listing}"
done
queue judge_listings
