# shellcheck shell=bash

marks_lower() {
  if marks_is_zsh; then
    printf '%s\n' "${1:l}"
  else
    printf '%s\n' "${1,,}"
  fi
}

marks_split() {
  local fields
  IFS=: read -r -a fields <<<"$1"
  printf '%s\n' "${fields[@]}"
}
