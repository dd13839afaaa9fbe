#!/bin/sh
# fetch-commit.sh COMMIT: checks out that commit of $GPUNODE_URL in the folder `source`. It runs as the builder.
set -eu
. ./git-remote.sh

cd source
git init -q .
remote=gpunode
if is_http_remote; then
  mkdir "$TMPDIR/git"
  printf '#!/bin/sh\nexec git remote-http gpunode\n' >"$TMPDIR/git/git-remote-gpunode"
  chmod 755 "$TMPDIR/git/git-remote-gpunode"
  PATH=$TMPDIR/git:$PATH remote=gpunode::source
fi
# Not every server hands out a single commit.
git fetch -q --depth 1 "$remote" "$1" || git fetch -q --tags "$remote" "+refs/heads/*:refs/remotes/origin/*"
git checkout -q "$1"
# It names the remote, and a build may install its whole tree.
rm -f .git/FETCH_HEAD
