#!/bin/sh
# The job `headers FOLDER TAG` prints the version of each library in a folder of headers.
. ../registry.sh

headers_awk="function library_headers() { return \"$library_headers\" }"'
  function defined_version(file, pattern,    line, word, found, count) {
    while (count < 3 && (getline line < file) > 0) {
      if (!index(line, "#define")) continue
      split(line, word)
      if (word[1] == "#define" && word[2] ~ pattern) found = found (count++ ? "." : "") word[3]
    }
    close(file)
    return found
  }
  function cudnn_version(file) { return defined_version(file, "^CUDNN_(MAJOR|MINOR|PATCHLEVEL)$") }
  function headers(folder, tag,   file, n, line, found, word) {
    # cuDNN 8 moved the numbers to a file of their own. One left beside an older cudnn.h is not read by it.
    file = folder "/cudnn.h"
    for (n = 0; n < 120 && (getline line < file) > 0; n++) if (line ~ /^#define CUDNN_MAJOR|cudnn_version/) break
    close(file)
    if (line !~ /^#define CUDNN_MAJOR/ && (found = cudnn_version(folder "/cudnn_version.h")) != "") file = folder "/cudnn_version.h"
    else found = cudnn_version(file)
    if (found != "") printf "%s cudnn\t%s\t%s\n", tag, found, file
    for (n = split(library_headers(), word); n > 0; n -= 3) {
      file = folder "/" word[n - 1]
      if ((found = defined_version(file, "^(" word[n] ")$")) != "") printf "%s %s\t%s\t%s\n", tag, word[n - 2], found, file
    }
  }'
reader headers "$headers_awk"
