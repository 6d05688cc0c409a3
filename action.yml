name: shdrift
description: Find shell code that behaves differently under the shell that really runs it, and prove it

branding:
  icon: terminal
  color: gray-dark

inputs:
  paths:
    description: Files and folders to check, one per line. Each line is taken as it is, with no quoting or globs.
    default: "."
  shells:
    description: What if these shells ran every file that nothing sources, such as `bash,zsh`. By default the shebangs decide.
    default: ""
  targets:
    description: The kinds of machine that the scripts must work on, such as `linux,macos,alpine`.
    default: ""
  baseline:
    description: A file from `shdrift check --write-baseline`. Only findings that it does not record are reported.
    default: ""
  sarif:
    description: Also write the report to this file, as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - name: Name the build
      id: build
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/action" locate

    - name: Reuse an earlier build
      uses: actions/cache@v5
      with:
        path: ${{ steps.build.outputs.folder }}
        key: ${{ steps.build.outputs.key }}

    - name: Install shdrift and the shells
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/action" install

    - name: Check
      shell: bash
      run: sh "$GITHUB_ACTION_PATH/scripts/action" check
      env:
        SHDRIFT_PATHS: ${{ inputs.paths }}
        SHDRIFT_SHELLS: ${{ inputs.shells }}
        SHDRIFT_TARGETS: ${{ inputs.targets }}
        SHDRIFT_BASELINE: ${{ inputs.baseline }}
        SHDRIFT_SARIF: ${{ inputs.sarif }}
