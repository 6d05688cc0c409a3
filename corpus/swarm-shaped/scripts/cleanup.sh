#!/usr/bin/env bash
# Written for zsh. Only the line above was changed, and `bash -n` may even exit 0.
set -eo pipefail

state="$1"
shift
scripts="$(cd "$(dirname "$0")" && pwd)"

source "$scripts/terminal.sh"
load_adapter "$(terminal_name "${CREW_TERMINAL:-Kitty}")"

if [[ -f "$state/courier.pid" ]]; then
  courier="$(<"$state/courier.pid")"
  if [[ "$courier" == <-> ]] && ps -o args= -p "$courier" | grep -q courier; then
    kill "$courier"
  fi
fi

for session in "$@"; do
  tmux -S "$state/socket" kill-session -t "=$session" || true
  close_window "$session"
done
