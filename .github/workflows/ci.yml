name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Allow the namespaces that the tests of bubblewrap need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install micromamba, for the older versions of bash
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba
          init-shell: none
      - run: echo "$RUNNER_TEMP/micromamba" >>"$GITHUB_PATH"
      - run: .ci/run

  recordings:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Replay every recording on a real Mac
        run: make replay

  action:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          paths: |
            scripts
            .ci
      - name: The sandbox gives a verdict
        run: shdrift compare -c 'echo same'
