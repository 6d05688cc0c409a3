_marks() {
  reply=(~/.marks/*(N:t))
}
compctl -K _marks jump
