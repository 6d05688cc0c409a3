# shellcheck shell=bash
# Bookmarks for folders, for bash and zsh.

marks_home="$(cd "$(dirname "${BASH_SOURCE[0]:-$0}")" && pwd)"

marks_is_zsh() {
  [ -n "${ZSH_VERSION-}" ]
}

. "$marks_home/lib/names.sh"

if marks_is_zsh; then
  . "$marks_home/lib/complete.zsh"
else
  . "$marks_home/lib/complete.bash"
fi
