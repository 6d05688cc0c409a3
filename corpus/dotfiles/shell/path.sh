# shellcheck shell=bash
folders="bin .local/bin .cargo/bin"
for folder in $folders; do
  PATH="$HOME/$folder:$PATH"
done
