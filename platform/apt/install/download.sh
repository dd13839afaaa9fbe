#!/bin/sh
# Downloads with apt's own http client, for a node with neither curl nor wget. apt-helper would do the same, but it
# takes the URL only on its command line. So this speaks apt's method protocol, as apt-helper does.
. ../../linux/jobs/step.sh

# ask_apt_method URL FILE: prints "done", "redirect URL" or "failed REASON".
ask_apt_method() (
  requests=$2.requests
  rm -f "$2" "$requests"
  mkfifo -m 600 "$requests"
  # The method works for as long as its input is open.
  # shellcheck disable=SC2094
  "/usr/lib/apt/methods/${1%%:*}" <"$requests" | {
    exec 4>"$requests"
    rm "$requests"
    {
      echo "601 Configuration"
      apt-config dump --no-empty --format 'Config-Item: %F=%V%n'
      printf 'Config-Item: %s\n' APT::Sandbox::User=root Acquire::Send-URI-Encoded=1
      printf '\n600 URI Acquire\nURI: %s\nFilename: %s\n\n' "$1" "$2"
    } >&4
    status=
    while IFS= read -r line; do
      case $status:$line in
        *:[0-9][0-9][0-9]\ *) status=${line%% *} ;;
        201:) echo "done" && break ;;
        103:New-URI:*) printf 'redirect %s\n' "${line#*: }" && break ;;
        40?:Message:*) printf 'failed %s\n' "${line#*: }" && break ;;
        40?:) break ;;
      esac
    done
  }
)

# download_without_curl URL FILE
download_without_curl() (
  url=$1 redirects=0
  while [ "$redirects" -le 20 ]; do
    [ -x "/usr/lib/apt/methods/${url%%:*}" ] || die "The node has no curl or wget, and its apt cannot fetch ${url%%:*}. Install curl on it."
    answer=$(ask_apt_method "$url" "$2")
    case ${url%%:*}:$answer in
      *:done) exit 0 ;;
      http:redirect\ http://* | *:redirect\ https://*) url=${answer#* } redirects=$((redirects + 1)) ;;
      *:redirect\ *) die "The server redirects to a protocol that is not allowed." ;;
      *:failed\ *) die "${answer#* }" ;;
      *) die "apt's download ended with no answer." ;;
    esac
  done
  die "The server redirects without end."
)
