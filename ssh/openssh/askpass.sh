#!/bin/sh
# The SSH_ASKPASS of gpunode's logins. It starts askpass.js with the Node.js that gpunode itself runs on.
unset NODE_OPTIONS NODE_EXTRA_CA_CERTS
exec "$GPUNODE_ASKPASS_NODE" "${0%.sh}.js" "$1"
