#!/bin/sh
# keep-switch.sh [undoable]: a switch has been proved. With undoable, a boot leaves it and undo-switch.sh still works.
. ./switch-record.sh

if [ $# -gt 0 ]; then cancel_undo_at_boot; else forget_switch; fi
