#!/bin/sh
# Part of the probe: the files in /usr/local/cuda-X.Y of the packages that gpunode installed. `dpkg --verify` would read
# gigabytes. This reads only a file that was written after its package came, or whose size is not the one that a
# generation of the same release noted. It comes after the readers of packages and of listings, and uses what they read.
# shellcheck disable=SC2016
reader package_files '
  function text_of(file,   line, text) {
    while ((getline line < file) > 0) text = text line
    close(file)
    return text
  }
  function read_states(paths, written, size,   command, line, word) {
    command = "exec stat -c \"%Y %s %n\" --" paths " 2>&1"
    while ((command | getline line) > 0) {
      if (line ~ /Permission denied$/) is_toolkit_closed = 1
      if (line !~ /^-?[0-9]/) continue
      split(line, word, " "); line = path_in(path_in(line))
      written[line] = word[1] + 0; size[line] = word[2]
    }
    close(command)
  }
  function is_resized(package, path, size,   i, key) {
    sub(/^\/usr\/local\/cuda-[^\/]*/, "", path); sub(/^\/targets\/[^\/]*\/lib\//, "/lib64/", path)
    for (i in toolkit_manifest) {
      key = listed_folder[i] "/cuda" path
      if ((key in noted_size) && noted_size[key] != size && index(toolkit_manifest[i], "\"" installed_version[package] "\"")) return 1
    }
    return 0
  }
  function has_other_sum(path, sum,   command, line) {
    command = "exec md5sum 2>/dev/null <" quoted(path)
    command | getline line
    close(command)
    return line != "" && substr(line, 1, 32) != sum
  }
  function package_files(ledger, b,   package, info, line, path, paths, count, files, owner, list_of, diverted, sums, written, size, shown, state, i, j) {
    split("", written); split("", size)
    while ((getline line < "/var/lib/dpkg/diversions") > 0) diverted[line] = 1
    while ((getline package < ledger) > 0) {
      if (package !~ /-[0-9]+-[0-9]+(-|$)/ || !(package in installed_version) || (package in list_of)) continue
      info = "/var/lib/dpkg/info/" package
      list_of[package] = info ".list"; paths = paths " " quoted(info ".list")
      while ((getline path < (info ".list")) > 0) {
        if (path !~ /^\/usr\/local\/cuda-[0-9]/ || (path in diverted)) continue
        files[++count] = path; owner[count] = package; paths = paths " " quoted(path)
        if (length(paths) > 50000) { read_states(paths, written, size); paths = "" }
      }
      # /etc/cufile.json leads to a file of the toolkit, which an administrator may edit.
      while ((getline line < (info ".md5sums")) > 0) if (line !~ /\/cufile\.json$/) sums["/" substr(line, 35)] = substr(line, 1, 32)
      close(info ".list"); close(info ".md5sums")
    }
    close(ledger)
    if (!count) return
    if (paths != "") read_states(paths, written, size)
    for (i = 1; i <= listing_count; i++) {
      if (listings[i] !~ /\/\.parts\/cuda$/) continue
      toolkit_manifest[i] = text_of(listed_folder[i] "/manifest.json")
      for (j = 1; j <= listed_count[i]; j++)
        if (listed[i, j] ~ /^[0-9]/) noted_size[path_in(listed[i, j])] = substr(listed[i, j], 1, index(listed[i, j], " ") - 1)
    }
    for (i = 1; i <= count; i++) {
      path = files[i]; package = owner[i]; state = ""
      if (shown[package] == 3) continue
      if (!(path in written)) { if (!is_toolkit_closed) state = "missing" }
      else if ((path in sums) && (written[path] >= written[list_of[package]] || is_resized(package, path, size[path])) && has_other_sum(path, sums[path])) state = "changed"
      if (state != "") { shown[package]++; print "package-file", package, state, path }
    }
  }'

queue at "the files of the toolkit's packages"
queue_files package_files /var/lib/gpunode/installed-packages
