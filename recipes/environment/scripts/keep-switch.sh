#!/bin/sh
# keep-switch.sh [undoable]: keeps a verified switch across reboots. With undoable, undo-switch.sh still works.
. ./switch-record.sh

if [ $# -gt 0 ]; then cancel_undo_at_boot; else forget_switch; fi
