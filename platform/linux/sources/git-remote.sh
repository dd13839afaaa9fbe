#!/bin/sh
# Makes $GPUNODE_URL the git remote `gpunode`. A URL may hold a token, so it goes in no argument and no file.
# shellcheck disable=SC2089,SC2090 # The quotes are for git to read.
GIT_CONFIG_PARAMETERS="'remote.gpunode.url=$(printf '%s' "$GPUNODE_URL" | sed "s/'/'\\\\''/g")'"
export GIT_CONFIG_PARAMETERS GIT_TERMINAL_PROMPT=0

# git gives an http URL to its helper as an argument. `git remote-http gpunode` is that helper without the argument.
is_http_remote() { git ls-remote --get-url gpunode | grep -qE '^https?://'; }
