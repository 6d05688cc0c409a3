# Only zsh gets here, so its own syntax is right.
setopt prompt_subst
PROMPT='${PWD:t} %# '
