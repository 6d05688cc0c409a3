# shellcheck shell=bash
editors=(nvim vim vi)
export EDITOR="${editors[0]}"
