# Copy this to .github/workflows/e2e.yml. The runners come with Chrome.
name: e2e
on: [push, pull_request]

permissions:
  contents: read

env:
  MENDWRIGHT_RUN_ID: ${{ github.run_id }}-${{ github.run_attempt }}

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: Swatinem/rust-cache@v2
      - uses: taiki-e/install-action@nextest
      - run: cargo nextest archive --archive-file tests.tar.zst
      - uses: actions/upload-artifact@v4
        with: { name: tests, path: tests.tar.zst, retention-days: 1 }
      # Take it from where your Cargo.toml takes the library, with --git if need be.
      - run: cargo install --locked cargo-mendwright --root tools
      - uses: actions/upload-artifact@v4
        with: { name: command, path: tools/bin/cargo-mendwright, retention-days: 1 }

  test:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: taiki-e/install-action@nextest
      - uses: actions/download-artifact@v4
        with: { name: tests }
      - uses: actions/download-artifact@v4
        with: { name: command }
      - run: install cargo-mendwright ~/.cargo/bin/
      # nextest shows the heals of a test that passes only with --success-output.
      - run: >
          cargo mendwright test --nextest --archive-file tests.tar.zst --workspace-remap .
          --no-fail-fast --success-output final
          --partition slice:${{ matrix.shard }}/${{ strategy.job-total }}
        env:
          MENDWRIGHT_OUTPUT_DIR: ${{ runner.temp }}/mendwright
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/mendwright
          overwrite: true

  report:
    needs: test
    if: ${{ !cancelled() && needs.test.result != 'skipped' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with: { name: command }
      - run: install cargo-mendwright ~/.cargo/bin/
      - uses: actions/download-artifact@v4
        with: { pattern: shard-*, path: shards }
      - run: cargo mendwright report shards --out report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: report, path: report, overwrite: true }
