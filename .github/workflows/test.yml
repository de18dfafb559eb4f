name: test

on: [push, pull_request]

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: { python-version: "3.12" }
      - run: scripts/test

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
        with: { python-version: "3.12" }
      - run: python -m pip install --requirement requirements-dev.lock .
      - run: clview filters
      - run: python -m pytest tests/model tests/media -m "${{ matrix.os == 'windows-latest' && 'not posix' || 'not gpu' }}"
