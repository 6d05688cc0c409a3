_marks() {
  mapfile -t COMPREPLY < <(compgen -W "$(ls ~/.marks)" -- "${COMP_WORDS[COMP_CWORD]}")
}
complete -F _marks jump
