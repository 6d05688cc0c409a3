#!/usr/bin/env zsh

close_window() {
  wezterm cli kill-pane --pane-id "$(<"$state/$1.pane")"
}
