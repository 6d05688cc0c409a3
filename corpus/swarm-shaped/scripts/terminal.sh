#!/usr/bin/env zsh
# A library. Its shebang counts for nothing: it runs under the shell that sources it.

adapters="$scripts/adapters"

terminal_name() {
  local name="${1:l}"
  case "$name" in
    kitty | xterm-kitty) echo kitty ;;
    wez | wezterm) echo wezterm ;;
    *) echo "$name" ;;
  esac
}

load_adapter() {
  local file="$adapters/$1.sh"
  if [[ ! -r "$file" ]]; then
    echo "no adapter for the terminal '$1'" >&2
    return 1
  fi
  source "$file"
}
