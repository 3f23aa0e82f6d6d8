# Runs Mendwright's own suite, and `install` against the real download server, on each system.
name: suite
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - name: Keep the line endings of snapshots and scripts
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: 22 }
      - uses: actions/setup-python@v6
        with: { python-version: "3.12" }
      - uses: taiki-e/install-action@nextest
      - uses: Swatinem/rust-cache@v2
      # The suite heals locators on purpose. If CI or GITHUB_ACTIONS were set, each heal would become
      # an annotation on the run, and the tests would not write their files of remembered elements.
      - run: env -u CI -u GITHUB_ACTIONS scripts/test --locked

  other-systems:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: scripts/check-other-systems

  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: cargo install --locked --debug --path cli
      - name: Follow the advice that `install` gives under AppArmor
        if: matrix.os == 'ubuntu-24.04'
        run: |
          if cargo mendwright install 2>"$RUNNER_TEMP/advice"; then
            echo "AppArmor no longer stops the browser here, so the advice was not tried." >&2
            exit 1
          fi
          cat "$RUNNER_TEMP/advice"
          grep /etc/apparmor.d/ "$RUNNER_TEMP/advice" | bash -e
      - run: cargo mendwright install --headful
        env:
          MENDWRIGHT_SANDBOX: ${{ matrix.os != 'ubuntu-24.04-arm' }}
      - run: cargo mendwright doctor
        env:
          MENDWRIGHT_SANDBOX: ${{ matrix.os != 'ubuntu-24.04-arm' }}
