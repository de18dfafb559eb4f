name: test

on: [push, pull_request]

jobs:
  # One job for each file in scripts/settings/.
  linux:
    strategy:
      fail-fast: false
      matrix:
        setting: [newest, oldest, pocl, pocl5, weston, wine]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with: { init-shell: none }
      - run: scripts/test --on ${{ matrix.setting }}

  # Hosted Windows and macOS machines have no GPU, so these jobs test all that needs no driver.
  without-drivers:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.15" }
      - run: python -m pip install --requirement requirements-dev.lock .
      - run: clview filters
      - run: python -m pytest tests/editing tests/picture tests/media -m "${{ matrix.os == 'windows-latest' && 'not posix' || 'not gpu' }}"
