#!/bin/sh
# read-folder.sh FOLDER: prints its checksum.
. ../files/folder.sh

folder_digest "$1"
