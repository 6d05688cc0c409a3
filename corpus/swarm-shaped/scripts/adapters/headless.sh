#!/usr/bin/env zsh

close_window() {
  :
}
