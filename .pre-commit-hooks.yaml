# pre-commit's own `shell` tag misses dotfiles, themes and scripts that are not executable, so the
# hooks take all text files and shdrift picks. It is parallel by itself, and searches for callers
# once per run, hence `require_serial`.
#
# pip builds the program, because `language: rust` takes any cargo that it finds, however old, and
# with `language_version` it always downloads one. See scripts/build_backend.py.

- id: shdrift
  name: shdrift
  description: Find shell code that behaves differently under the shell that really runs it
  entry: shdrift check --only-shell-files
  language: python
  types: [text]
  require_serial: true

- id: shdrift-fix
  name: shdrift (proven fixes)
  description: Apply the fixes that the sandbox has proven, and report what is left
  entry: shdrift check --fix --only-shell-files
  language: python
  types: [text]
  require_serial: true
