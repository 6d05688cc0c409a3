# pre-commit's own `shell` tag misses dotfiles, themes and scripts that are not executable, so the
# hooks take all text files and shdrift picks. It is parallel by itself, and searches for callers
# once per run, hence `require_serial`.

- id: shdrift
  name: shdrift
  description: Find shell code that behaves differently under the shell that really runs it
  entry: shdrift check --only-shell-files
  language: rust
  types: [text]
  require_serial: true

- id: shdrift-fix
  name: shdrift (proven fixes)
  description: Apply the fixes that the sandbox has proven, and report what is left
  entry: shdrift check --fix --only-shell-files
  language: rust
  types: [text]
  require_serial: true
