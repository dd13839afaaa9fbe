#!/bin/sh
# Reads /etc/environment as pam_env does, and tells gpunode's lines from the administrator's. The probe and the switch share
# it, so that the file's text, which may hold secrets or be readable only by root, never has to leave the node.
# A line is gpunode's only if it names a folder of gpunode's and is as it was written. Markers get lost, and tools
# that edit the last line with PATH in it edit ours.
# shellcheck disable=SC2016,SC2034
environment_awk='
  function env_sum(text,   i, sum) {
    if (!("a" in env_code)) for (i = 1; i < 128; i++) env_code[sprintf("%c", i)] = i
    for (i = 1; i <= length(text); i++) sum = (sum * 131 + env_code[substr(text, i, 1)]) % 2147483647
    return sprintf("%d", sum)
  }
  function env_name(text) {
    sub(/^[ \t]*(export )?/, "", text); sub(/[=#].*/, "", text)
    return text ~ /^(PATH|LD_LIBRARY_PATH|PYTHONPATH|CUDA_HOME|CAFFE_ROOT|KALDI_ROOT)$/ ? text : ""
  }
  function env_value(text) {
    sub(/#.*/, "", text); sub(/^[^=]*=?/, "", text); sub(/[ \t\r]+$/, "", text)
    if (sub(/^["\047]/, "", text)) sub(/["\047]$/, "", text)
    return text
  }
  function env_is_own(text) { return text ~ /^\/opt\/gpunode\/(generations|versions|choices)\// }
  # Those entries that are ours, or the others. An empty one would mean the current folder.
  function env_entries(value, ours,   n, entries, i, seen, kept) {
    n = split(value, entries, ":")
    for (i = 1; i <= n; i++)
      if (entries[i] != "" && env_is_own(entries[i]) == ours && !seen[entries[i]]++) kept = kept ":" entries[i]
    return substr(kept, 2)
  }
  # What follows our entries. pam_env expands nothing, so $PATH stands for what sshd and login would give.
  function env_rest(name,   value, usual) {
    if (name !~ /PATH$/) return ""
    value = ":" env_unmanaged[name] ":"
    if (name == "PATH") usual = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/games"
    gsub(":[$][{]?" name "[}]?:", ":" usual ":", value)
    value = env_entries(value, 0)
    return value == "" ? usual : value
  }
  function env_lacks(name, value,   n, entries, i) {
    n = split(value, entries, ":")
    for (i = 1; i <= n; i++) if (!index(":" env_rest(name) ":", ":" entries[i] ":")) return 1
    return 0
  }
  # A backslash continues a line, past comments and blank lines. One that never ends is ignored.
  function env_assemble(   i, text, whole, name) {
    split("", env_unmanaged); split("", env_place); env_open = 0; env_glued = 0
    for (i = 1; i <= env_count; i++) {
      text = env_line[i]
      if (env_ours[i] == "variable" && env_open) env_glued = env_open
      if (env_ours[i] != "" || text ~ /^[ \t]*(#|$)/) continue
      if (!env_open) { env_open = i; whole = "" }
      if (text !~ /#/ && sub(/\\[ \t]*$/, "", text)) { whole = whole text; continue }
      name = env_name(whole text)
      if (name != "") { env_unmanaged[name] = env_value(whole text); env_place[name] = env_open }
      env_open = 0
    }
  }
  # Marks what lies between markers. Where one is lost, that reaches to the next marker or to the end of the file.
  function env_find_markers(is_managed,   i, j, text, inside, last) {
    for (i = 1; i <= env_count; i++) {
      text = env_line[i]; sub(/[ \t\r]+$/, "", text)
      if (text == "# >>> gpunode writes these lines anew on each switch") {
        env_ours[i] = "marker"; env_markers = env_markers ">"; inside = 1
      } else if (text == "# <<< gpunode") {
        if (!inside) for (j = last + 1; j < i; j++) env_inside[j] = 1
        env_ours[i] = "marker"; env_markers = env_markers "<"; inside = 0; last = i
      } else if (text ~ /^# gpunode checksums:[ 0-9]*$/) {
        env_ours[i] = "marker"; env_sums = env_sums text " "
      } else env_inside[i] = inside
    }
    if (env_markers == "" && is_managed) for (i = 1; i <= env_count; i++) env_inside[i] = 1
  }
  function env_read(file, is_managed,   i, text, name, rest, is_plain) {
    while ((getline text < file) > 0) env_line[++env_count] = text
    close(file)
    env_find_markers(is_managed)
    for (i = 1; i <= env_count; i++) {
      text = env_line[i]; sub(/\r$/, "", text)
      if (env_name(text) == "" || env_entries(env_value(text), 1) == "") continue
      if (index(env_sums, " " env_sum(text) " ")) env_intact[i] = 1
      if (env_inside[i] || env_intact[i]) { env_ours[i] = "variable"; env_found[i] = text }
    }
    env_assemble()
    for (i = 1; i <= env_count; i++) {
      if (env_ours[i] != "variable" || env_intact[i]) continue
      text = env_found[i]; name = env_name(text); rest = env_entries(env_value(text), 0)
      is_plain = text ~ /^[A-Z_]+="[^"#]*"$/
      # With no checksums, only an entry that is in no unmanaged line shows an edit.
      if (is_plain && (rest == env_rest(name) || env_sums == "" && !env_lacks(name, rest))) continue
      # It becomes an unmanaged line, without our entries.
      env_ours[i] = ""; env_edited[i] = 1
      if (name !~ /PATH$/) continue
      gsub(/\/opt\/gpunode\/(generations|versions|choices)\/[^:"\047 \t#\\]*:/, "", env_line[i])
      sub(/:?\/opt\/gpunode\/(generations|versions|choices)\/[^:"\047 \t#\\]*/, "", env_line[i])
    }
    env_assemble()
  }
  function env_report(   i, name, value) {
    if (env_markers != "><" && env_markers != "") print "env-problem a marker line is lost or doubled"
    if (env_glued) print "env-problem line " env_glued " ends in a backslash, and so swallows the next"
    for (i = 1; i <= env_count; i++) {
      if (env_found[i] == "") continue
      name = env_name(env_found[i]); value = env_value(env_found[i])
      print "env-block " name "=\"" env_entries(value, 1) "\""
      if (env_markers == "" && !env_told++) print "env-problem both marker lines are lost"
      if (env_edited[i]) print "env-problem " name " was edited on line " i
      else if (env_line[i] ~ /\r$/) print "env-problem line " i " ends in a carriage return"
      else if (env_place[name] > i) print "env-problem line " env_place[name] " sets " name " again"
      else if (env_entries(value, 0) != env_rest(name)) print "env-problem " name " on line " i " does not follow your own " name
    }
  }
  # Prints the file with these NAME="folders" lines last, where they win, and the unmanaged entries after the folders.
  function env_write(wanted,   n, lines, i, name, value, text, block, sums) {
    n = split(wanted, lines, "\n")
    for (i = 1; i <= n; i++) {
      name = env_name(lines[i]); value = env_entries(env_value(lines[i]), 1)
      if (name == "" || value == "") continue
      text = name "=\"" value (env_rest(name) == "" ? "" : ":" env_rest(name)) "\""
      block = block text "\n"; sums = sums " " env_sum(text)
    }
    if (block != "")
      block = "# >>> gpunode writes these lines anew on each switch\n" block "# gpunode checksums:" sums "\n# <<< gpunode\n"
    for (i = 1; i <= env_count; i++) {
      if (i == env_open) { printf "%s", block; block = "" }
      if (env_ours[i] == "") print env_line[i]
    }
    printf "%s", block
  }'

# The last switch notes the file's stamp and report here, for a login that cannot read the file.
environment_seen=/var/lib/gpunode/environment-seen
environment_stamp() { TZ=UTC stat -Lc '%i %s %y %z' /etc/environment; }
