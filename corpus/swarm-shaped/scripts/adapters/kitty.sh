#!/usr/bin/env zsh

close_window() {
  kitten @ close-window --match "title:$1"
}
