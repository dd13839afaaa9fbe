#!/bin/sh
# The job `headers FOLDER TAG` prints the version of cuDNN and of NCCL in a folder of headers.
headers_awk='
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
  function headers(folder, tag,   file, n, line, found) {
    # cuDNN 8 moved the numbers to a file of their own. One left beside an older cudnn.h is not read by it.
    file = folder "/cudnn.h"
    for (n = 0; n < 120 && (getline line < file) > 0; n++) if (line ~ /^#define CUDNN_MAJOR|cudnn_version/) break
    close(file)
    if (line !~ /^#define CUDNN_MAJOR/ && (found = cudnn_version(folder "/cudnn_version.h")) != "") file = folder "/cudnn_version.h"
    else found = cudnn_version(file)
    if (found != "") printf "%s cudnn\t%s\t%s\n", tag, found, file
    file = folder "/nccl.h"
    if ((found = defined_version(file, "^NCCL_(MAJOR|MINOR|PATCH)$")) != "") printf "%s nccl\t%s\t%s\n", tag, found, file
  }'
reader headers "$headers_awk"
